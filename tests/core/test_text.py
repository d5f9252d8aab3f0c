import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.core.text import MAX_WORD_CHARS, fold, sentence_spans, terms

PIECES = [
    "Dr. Ada",
    " sent 3.5 t",
    ". ",
    "? ",
    "\n",
    "\n\n",
    "東京。",
    "é",
    "🐝",
    ' "Go." ',
    "\xa0",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=20).map("".join)


@given(TEXTS)
def test_sentences_are_trimmed_in_order_and_leave_nothing_out(text):
    spans = sentence_spans(text)
    sentences = [text[start:end] for start, end in spans]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    assert "".join("".join(sentences).split()) == "".join(text.split())


def test_abbreviations_and_decimals_end_no_sentence():
    first = "Dr. Ek and Ms. Solheim paid approx. 3.5 million for the café 🐝."
    second = "Was it worth it?"
    text = f"{first} {second}"
    assert [text[start:end] for start, end in sentence_spans(text)] == [first, second]


@given(TEXTS)
def test_terms_are_short_and_hold_no_space(text):
    assert all(term.split() == [term] and len(term) <= MAX_WORD_CHARS for term in terms(text))


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Tromsø", "tromso"),
        (unicodedata.normalize("NFD", "Café"), "CAFÉ"),
        ("Straße", "strasse"),
        ("ПЧЁЛЫ", "пчелы"),
        ("ﬁnance", "finance"),
        ("recalled", "the recalls"),
        ("1,250,000", "1250000"),
        ("parseHTTPHeader", "http header"),
        ("max_retry_count", "maxRetryCount"),
        ("東京の本社は大阪に移転する", "大阪"),
        ("서울에서", "서울"),
        ("สำนักงานกรุงเทพมหานคร", "กรุงเทพ"),
        ("كِتَاب", "كتاب"),
        ("दिल्ली में", "दिल्ली"),
    ],
)
def test_another_spelling_finds_the_word(written, asked):
    assert terms(asked) and set(terms(asked)) <= set(terms(written))


def test_different_figures_stay_different():
    assert set(terms("3.5")).isdisjoint(terms("35 3 5"))


@given(st.text("aÉøßİǅﬁЁ東ｶ", max_size=10))
def test_folding_twice_changes_nothing(text):
    assert fold(fold(text)) == fold(text)
