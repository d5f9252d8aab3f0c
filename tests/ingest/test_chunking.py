import datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.settings import DEFAULT_EMBEDDER
from hopcite.ingest.chunking import MAX_CHARS
from hopcite.ingest.revision import build_revision, embedding_text, stored_text
from hopcite.models.embedders import load_embedder
from tests.support.embedders import HashEmbedder

PIECES = ["Dr. Ada Lindgren sent 3.5 tonnes. ", "Who paid? ", "\n", "\t", " | ", "東京に移転。"]
PIECES += ["a long sentence " * 90, "It was short. " * 40, "x" * 1500, " " * 30, "7/8;" * 90]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=6).map("".join)
KINDS = st.sampled_from(["paragraph", "paragraph", "heading", "code", "table_head", "table_row"])


@st.composite
def documents(draw):
    blocks = [
        Block(draw(KINDS), draw(TEXTS), level=draw(st.integers(1, 3)), page=page)
        for page in sorted(draw(st.lists(st.integers(1, 3), max_size=8)))
    ]
    return ParsedDocument(blocks, title=draw(TEXTS))


def chunks_of(*blocks, **details):
    return build_revision("/a.pdf", ParsedDocument(list(blocks), **details), HashEmbedder()).chunks


def squeezed(texts):
    return "".join("".join(texts).split())


@given(documents())
def test_chunks_and_sentences_are_exact_stretches_on_their_page(parsed):
    chunks = chunks_of(*parsed.blocks)
    stored = stored_text(chunks)
    assert len({chunk.id for chunk in chunks}) == len(chunks)
    for chunk in chunks:
        assert stored[chunk.start :].startswith(chunk.text)
        assert all(a.end <= b.start for a, b in pairwise(chunk.sentences))
        assert squeezed(map(chunk.quote, chunk.sentences)) == squeezed(chunk.text)
        on_page = [block for block in parsed.blocks if block.page == chunk.page]
        for sentence in chunk.sentences:
            assert any(chunk.quote(sentence) in b.text for b in on_page if b.kind == sentence.kind)


@given(documents())
def test_the_stored_text_is_the_document_with_nothing_lost_or_doubled(parsed):
    blocks = [block for block in parsed.blocks if block.kind != "table_head"]  # those repeat
    assert squeezed(stored_text(chunks_of(*blocks))) == squeezed(block.text for block in blocks)


@given(documents())
def test_chunks_fit_the_window_of_the_real_model(parsed):
    embedder = load_embedder(DEFAULT_EMBEDDER)
    chunks = build_revision("/a.pdf", parsed, embedder).chunks
    assert all(len(" ".join(chunk.text.split())) <= MAX_CHARS for chunk in chunks)
    lengths = embedder.count_tokens([embedding_text(chunk) for chunk in chunks])
    assert all(length + 2 <= embedder.window for length in lengths)


@given(st.lists(st.integers(1, 40), min_size=60, max_size=90))
def test_every_chunk_of_a_long_table_keeps_caption_units_and_header(widths):
    head = ["Table 2: Cargo by port", "(in thousands of tonnes)", "Port\t2025\t2024"]
    rows = [f"Port {n}{' quay' * width}\t{n},100\t{n},200" for n, width in enumerate(widths)]
    blocks = [Block("table_head", line) for line in head]
    chunks = chunks_of(*blocks, *(Block("table_row", row) for row in rows))
    lines = [chunk.text.split("\n") for chunk in chunks]
    assert len(chunks) > 1 and all(each[:3] == head for each in lines)
    assert [row for each in lines for row in each[3:]] == rows


def test_rows_after_a_paragraph_do_not_take_an_earlier_head():
    table = [Block("table_head", "Port\tTonnes"), Block("table_row", "Sorrel\t412")]
    loose = [Block("table_row", f"Line {number}\t{number}") for number in range(200)]
    chunks = chunks_of(*table, Block("paragraph", "Other figures follow."), *loose)
    assert len(chunks) > 1 and not any("Tonnes" in chunk.text for chunk in chunks[1:])


def test_a_sentence_across_a_page_break_is_quoted_page_by_page():
    halves = [("The fee rises to", 7), ("270 euros in June.", 8)]
    chunks = chunks_of(*(Block("paragraph", text, page=page) for text, page in halves))
    assert [(c.quote(sentence), c.page) for c in chunks for sentence in c.sentences] == halves


def test_a_long_paragraph_overlaps_by_a_sentence():
    chunks = chunks_of(Block("paragraph", " ".join(f"Ship {n} left port." for n in range(200))))
    assert len(chunks) > 2
    assert all(a.quote(a.sentences[-1]) == b.quote(b.sentences[0]) for a, b in pairwise(chunks))


def test_rows_are_located_by_their_cells():
    rows = [Block("table_row", f"Row {n}", part="Cargo", cells=f"A{n}:C{n}") for n in (2, 3)]
    [chunk] = chunks_of(*rows)
    assert chunk.location == "Cargo!A2:C3"
    assert [sentence.location for sentence in chunk.sentences] == ["Cargo!A2:C2", "Cargo!A3:C3"]


@pytest.fixture
def minutes():
    return [
        Block("heading", "Board", level=1),
        Block("heading", "Fraud", level=2),
        Block("paragraph", "Ingrid Solheim solved the case at Kestrel Works."),
        Block("heading", "Thanks", level=2),
        Block("paragraph", "Ms. Solheim was thanked by Kestrel Works."),
    ]


def test_context_is_indexed_but_not_part_of_the_text(minutes):
    _, last = chunks_of(*minutes, title="Minutes", date=datetime.date(2026, 3, 2))
    assert last.context == "Minutes | 2026-03-02 | Board > Thanks | Kestrel Works"
    assert last.location == "Board > Thanks"
    assert "minut" in last.terms and "Minutes" not in last.text


def test_a_surname_means_the_person_named_earlier(minutes):
    first, last = chunks_of(*minutes)
    assert "ingrid_solheim" in first.subjects and "ingrid_solheim" in last.names


def test_no_name_runs_into_the_next_row():
    [chunk] = chunks_of(Block("table_row", "to Kestrel Works"), Block("table_row", "Port Sorrel"))
    assert {"kestrel_works", "port_sorrel"} <= set(chunk.names)


def test_unchanged_text_keeps_its_id(minutes):
    edited = [*minutes[:2], Block("paragraph", "Nobody solved it."), *minutes[3:]]
    pairs = zip(chunks_of(*minutes), chunks_of(*edited), strict=True)
    assert [before.id == after.id for before, after in pairs] == [False, True]
