import datetime
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.registry import read
from hopcite.ingest.readers.structured import parse_json
from tests.support.reading import read_all, read_one, texts

RECORDS = [
    {"id": 7, "title": "Café", "text": "One.\nTwo.", "date": "15 March 2024", "pages": 3},
    {"_id": "b", "text": "Tromsø\u2028is north.", "metadata": {"client": "Acme"}},
]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl(RECORDS)),
        ("a.JSONL", jsonl(RECORDS).replace("\n", "\r\n\r\n").encode("utf-16")),
        ("a.jsonl", json.dumps(RECORDS, indent=2)),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", jsonl(RECORDS)),
    ],
    ids=range(5),
)
def test_a_record_is_a_document(name, content):
    first, second = read_all(name, content)
    assert (first.source, first.record, first.title) == ("7", "7", "Café")
    assert (texts(first), first.date) == (["One.", "Two."], datetime.date(2024, 3, 15))
    assert first.metadata == {"date": "15 March 2024", "pages": 3}
    assert (second.source, second.metadata) == ("b", {"client": "Acme"})
    assert texts(second) == ["Tromsø\u2028is north."]


def test_bad_lines_and_repeated_ids_are_reported():
    good = jsonl(
        [{"id": "a", "text": "One."}, {"id": "a", "text": "Two."}, {"id": "c", "text": ""}]
    )
    documents = read_all("a.jsonl", good + '{"id": "cut')
    assert [(d.record, *texts(d)) for d in documents] == [("a", "One."), ("a (line 2)", "Two.")]
    assert [warning[:16] for warning in documents[-1].warnings] == [
        *("line 2 repeats t", "line 3 has no te", "line 4 is not va")
    ]


def test_a_file_of_bad_lines_is_unreadable():
    with pytest.raises(UnreadableError, match="line 1 is not valid JSON"):
        read_all("a.jsonl", "nothing\n" * 50)


def test_records_are_streamed(write):
    path = write("a.jsonl", jsonl({"id": n, "text": "x" * 100} for n in range(2000)))
    documents = read(path)
    next(documents)
    with path.open("a") as file:
        file.write(jsonl([{"id": "late", "text": "Added while reading."}]))
    assert list(documents)[-1].record == "late"


def test_other_shapes_keep_values_with_their_owner():
    value = {"name": "Acme", "listed": True, "staff": [{"name": "Ann", "home": {"city": "Oslo"}}]}
    expected = ["name: Acme | listed: true", "Acme > staff | name: Ann"]
    expected += ["Acme > staff > Ann > home | city: Oslo"]
    assert texts(read_one("a.json", json.dumps(value))) == expected
    assert texts(read_one("a.jsonl", jsonl([value, value]))) == expected * 2


@given(
    st.recursive(
        st.sampled_from(["leaf", None, "leaf" + " word" * 80]),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "b", ""]), inner),
        max_leaves=12,
    )
)
def test_every_value_appears_once(value):
    (document,) = parse_json(json.dumps(value))
    assert " ".join(texts(document)).count("leaf") == json.dumps(value).count("leaf")


def test_notebook():
    cells = [
        {"cell_type": "markdown", "source": ["# Study\n", "Words."]},
        {"cell_type": "code", "source": "1 + 1", "outputs": [{"data": {"text/plain": ["2"]}}]},
    ]
    assert texts(read_one("a.ipynb", json.dumps({"cells": cells}))) == [
        "Study",
        "Words.",
        "1 + 1",
        "2",
    ]


def test_a_number_that_is_not_finite_is_left_out():
    assert texts(read_one("a.json", '{"name": "Ann", "age": NaN}')) == ["name: Ann"]
