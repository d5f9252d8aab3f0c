import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.ingest.names import find_names, name_key, short_forms, title_keys, with_short_forms


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Later Ingrid Solheim went to Tromsø.", ["ingrid_solheim", "tromso"]),
        ("It went to Ms. Solheim on Monday in March 2024.", ["solheim"]),
        ("The Duke of York came.", ["duke_of_york", "duke", "york"]),
        ("She sold 3M's shares to eBay.", ["3m", "ebay"]),
        ("A book by J. R. Tarn.", ["j_r_tarn"]),
        ("вчера Анна Петрова уехала", ["анна_петрова"]),
        ("Kestrel Works\tPort Sorrel", ["kestrel_works", "port_sorrel"]),
        ("However, nothing is named here.", []),
    ],
)
def test_names_are_found(text, keys):
    assert [name.key for name in find_names(text)] == keys


@pytest.mark.parametrize(
    "spellings",
    [
        ["Kestrel Works", "KESTREL WORKS, Inc.", "the Kestrel Works Ltd", "Kestrel Works’s"],
        ["Haddow & Tarn", "Haddow and Tarn LLP"],
        ["U.S.", "US"],
        ["Dr. José Ørn", "Jose Orn"],
    ],
)
def test_spellings_share_a_key(spellings):
    assert len({name_key(spelling) for spelling in spellings}) == 1


def test_short_forms_are_marked_and_follow_the_names():
    assert {"solheim", "ingrid_solheim", "ims"} <= set(short_forms("ingrid_marie_solheim"))
    assert short_forms("solheim") == short_forms("duke_of_york") == ()
    assert with_short_forms(["ada_lindgren"] * 2) == ["ada_lindgren", "~lindgren", "~ada"]


def test_a_title_is_about_its_name_without_qualifiers():
    assert title_keys("Sorrel, Norway (port)") == ["sorrel_norway", "sorrel"]


PIECES = ["Ada", "Lindgren", "of", "the", "The", "Inc.", "&", "May", "7", "sent", "U.S.", "トヨタ"]


@given(st.lists(st.tuples(st.sampled_from(PIECES) | st.text(max_size=4), st.sampled_from(" \n,"))))
def test_a_name_stands_where_it_says(words):
    text = "".join(word + gap for word, gap in words)
    for name in find_names(text):
        assert text[name.start : name.end] == name.text
        assert name.key.split() == [name.key]
