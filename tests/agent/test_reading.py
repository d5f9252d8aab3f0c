import pytest

from hopcite.core.errors import UsageError
from hopcite.core.records import Scope
from tests.support.results import MAKER, QUESTION, write_folder

pytestmark = pytest.mark.usefixtures("word_reasoner")


def test_an_excerpt_is_an_exact_stretch_of_the_document(researcher, write):
    text = " ".join(f"Clause {n} sets the fee for zone {n}." for n in range(200))
    researcher.ingest(write("long.txt", text))
    passages = researcher.search("fee zone", 50)
    assert len(passages) > 3
    for passage in passages:
        excerpt = researcher.read(f"{passage.id}:7-20")
        assert excerpt.quote == passage.text[7:20]
        whole = " ".join((excerpt.before + excerpt.quote + excerpt.after).split())
        assert whole in text
        assert len(whole) > len(passage.text)
        assert researcher.read(passage, reach=0).quote == passage.text


def test_a_document_can_be_read_from_end_to_end(researcher, write):
    path = write("long.txt", " ".join(f"Clause {n} sets the fee." for n in range(200)))
    researcher.ingest(path)
    excerpts = [researcher.read(researcher.opening(str(path), str(path)).id[:-4], reach=0)]
    while excerpts[-1].later:
        excerpts.append(researcher.read(excerpts[-1].later, reach=0))
    assert len(excerpts) == researcher.status().passages
    assert [excerpt.earlier for excerpt in excerpts] == [None, *(e.id for e in excerpts[:-1])]


def test_read_says_what_became_of_the_source(researcher, write):
    folder = write_folder(write)
    researcher.ingest(folder)
    citation = next(c for c in researcher.ask(QUESTION).citations if c.quote == MAKER)
    path = folder / "maker.txt"
    path.write_text(path.read_text())
    assert researcher.read(citation).state == "current"
    path.write_text("It is made by nobody.")
    excerpt = researcher.read(citation)
    assert (excerpt.state, excerpt.before, excerpt.quote) == ("changed", "Spring was wet. ", MAKER)
    path.unlink()
    assert researcher.read(citation).state == "missing"
    researcher.ingest(folder)
    assert (researcher.read(citation).state, researcher.read(citation).quote) == ("unknown", "")


def test_read_honours_the_scope(researcher, write):
    folder = write_folder(write)
    researcher.ingest(folder.parent)
    (secret,) = researcher.search("bonus", only="secret")
    scope = Scope(within=(str(folder),))
    assert researcher.read(secret, scope=scope).state == "unknown"
    assert researcher.opening(secret.source, secret.source, scope=scope).state == "unknown"
    assert researcher.opening(secret.source, secret.source).after == secret.text


def test_handed_text_is_current(researcher):
    researcher.add("Bees swarm in May.", "bees")
    assert researcher.read(researcher.search("bees")[0]).state == "current"


@pytest.mark.parametrize("name", ["", "../a.txt", "abc:1-", "a" * 100])
def test_a_malformed_id_is_refused(researcher, name):
    with pytest.raises(UsageError, match="not the id"):
        researcher.read(name)


def test_the_neighbourhood_joins_passages_by_names(researcher, write):
    researcher.ingest(write_folder(write))
    graph = researcher.neighbourhood(QUESTION)
    (name,) = (node for node, label in graph.nodes(data="label") if label == "Veltmark Energy")
    assert graph.degree(name) == 2
