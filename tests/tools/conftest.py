import pytest

from hopcite import Researcher


@pytest.fixture
def over(tmp_path):
    """A researcher with the real models, over texts given by file name."""
    with Researcher(tmp_path / "index", model="none") as researcher:

        def over(**texts):
            folder = tmp_path / "docs"
            folder.mkdir()
            for name, text in texts.items():
                (folder / f"{name}.md").write_text(text, encoding="utf-8")
            researcher.ingest(folder)
            return researcher

        yield over


@pytest.fixture
def filler():
    topics = [
        "harbour",
        "orchard",
        "tramway",
        "glacier",
        "bakery",
        "quarry",
        "library",
        "foundry",
        "vineyard",
    ]
    return {
        f"filler_{at}_{topic}": f"The {topic} reopened in week {at} after repairs to its roof. "
        f"Visitors to the {topic} said that the staff were helpful."
        for at in range(3)
        for topic in topics
    }
