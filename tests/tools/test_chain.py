import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite import Researcher
from hopcite.core.errors import UsageError
from tests.support.embedders import HashEmbedder


def stems(passages):
    return [Path(passage.source).stem for passage in passages]


@pytest.mark.parametrize(
    ("written", "shortened"),
    [
        ("Ingrid Solheim", "Ms. Solheim"),
        ("Northfield Analytics Inc.", "Northfield Analytics"),
        ("Nordic Fraud Bureau", "The NFB"),
    ],
)
def test_a_short_form_of_a_name_carries_the_hop(over, filler, written, shortened):
    researcher = over(
        scan_0042=f"The Varden embezzlement case was solved by {written} in the spring.",
        scan_0007=f"{shortened} is based in Tromsø, close to the cathedral.",
        scan_0011="Pieter Lunde is based in Bergen, close to the university.",
        **filler,
    )
    first, second = researcher.search("Where is the solver of the Varden case based?", 2)
    assert stems([first, second]) == ["scan_0042", "scan_0007"]
    assert written.startswith(second.link)
    assert second.linked_from == first.id


def test_three_hops_are_followed(over, filler):
    researcher = over(
        a="The Skarvik bridge was designed by Helga Marnard.",
        b="Helga Marnard is an engineer. She studied at the Tessaly Polytechnic.",
        c="The Tessaly Polytechnic was founded in 1894 by a guild of shipwrights.",
        d="The Orlow Academy was founded in 1911 by a group of teachers.",
        **filler,
    )
    question = "When was the school where the designer of the Skarvik bridge studied founded?"
    assert set(stems(researcher.search(question, 3))) == {"a", "b", "c"}


def test_a_namesake_does_not_take_the_hop(over, filler):
    researcher = over(
        case="The Varden case was solved by Ingrid Solheim.",
        right="Ingrid Solheim lives in Tromsø.",
        namesake="Petter Solheim lives in Bergen.",
        **filler,
    )
    found = researcher.search("Where does the person who solved the Varden case live?", 2)
    assert stems(found) == ["case", "right"]


def test_lists_of_names_do_not_crowd_out_the_answer(over):
    draw = random.Random(0)

    def name():
        return " ".join("".join(draw.choices("aeioklmnrst", k=6)).title() for _ in "ab")

    lists = {
        f"list_{at}": "Guests: " + ", ".join(["Ingrid Solheim", *(name() for _ in range(49))]) + "."
        for at in range(10)
    }
    researcher = over(answer="Ingrid Solheim lives in Tromsø, by the harbour.", **lists)
    assert stems(researcher.search("Where does Ingrid Solheim live?", 3))[0] == "answer"


def test_a_hop_may_join_far_parts_of_one_document(over, filler):
    sections = [
        "The Varden case was solved by Ingrid Solheim.",
        *filler.values(),
        "Ingrid Solheim lives in Tromsø.",
    ]
    researcher = over(book="\n\n".join(f"## Part {n}\n\n{s}" for n, s in enumerate(sections)))
    _, second = researcher.search("Where does the person who solved the Varden case live?", 2)
    assert "Tromsø" in second.text
    assert second.link == "Ingrid Solheim"


def test_each_clause_of_a_long_question_gets_its_passage(over, filler):
    mills = {
        f"mill_{n}": f"The Aldby paper mill cut its river discharge in year {n}." for n in range(6)
    }
    researcher = over(
        ferry="The Kirkvoll ferry line ordered two electric vessels.", **mills, **filler
    )
    question = (
        "Did the Aldby paper mill report that it cut its river discharge, "
        "while the Kirkvoll ferry line ordered new electric vessels for its fleet?"
    )
    found = stems(researcher.search(question, 3))
    assert "ferry" in found
    assert any(stem.startswith("mill") for stem in found)


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    with Researcher(tmp_path_factory.mktemp("index"), embedder=HashEmbedder()) as researcher:
        researcher.ingest(Path(__file__).parents[2] / "examples/corpus")
        yield researcher


PIECES = [
    "Veltmark",
    "Energy,",
    "recall?",
    "the",
    "who",
    "Ms.",
    "270",
    "battery;",
    "and",
    "電池",
    "“x”",
    "(",
    "$3.2",
    "-",
    "Inc.",
]
QUERIES = st.one_of(
    st.text(max_size=30), st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join)
)


@given(QUERIES.filter(str.strip), st.integers(1, 60), st.sampled_from([None, "*.md", "*.csv"]))
def test_any_query_gives_distinct_passages_in_scope(examples, query, k, only):
    passages = examples.search(query, k, only=only)
    ids = [passage.id for passage in passages]
    assert 0 < len(ids) == len(set(ids)) <= k
    assert ids == [passage.id for passage in examples.search(query, k, only=only)]
    for at, passage in enumerate(passages):
        assert 0 <= passage.score <= 1
        assert passage.linked_from in (None, *ids[:at])
        assert only is None or passage.source.endswith(only[1:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "absent.pdf"}, "No indexed document matches"),
        ({"after": "last week"}, "not a date"),
        ({"k": 0}, "between 1 and"),
    ],
)
def test_bad_options_are_named(examples, options, message):
    with pytest.raises(UsageError, match=message):
        examples.search("recall", **options)


def test_a_bare_file_name_matches_in_any_case(examples):
    assert set(stems(examples.search("Who?", only="PEOPLE.md"))) == {"people"}


@pytest.mark.parametrize("year", ["FY2022", "FY 2022", "FY22", "Q4 of FY2022"])
def test_a_fiscal_year_is_a_year_and_no_name(over, filler, year):
    researcher = over(
        old="Acme's revenue in fiscal 2018 was $3 million.",
        new="Acme's revenue in fiscal 2022 was $5 million.",
        other="The FY2022 and FY22 appropriations were enacted in Q4.",
        **filler,
    )
    assert "$5 million" in researcher.search(f"What was Acme's revenue in {year}?", 1)[0].text
