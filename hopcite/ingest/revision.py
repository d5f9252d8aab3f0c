"""Turns a parsed document into the chunks that a store holds."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from hopcite.core.blocks import ParsedDocument
from hopcite.core.records import Chunk, Document, Revision
from hopcite.core.text import terms
from hopcite.ingest.chunking import SEPARATOR, Cut, cut_blocks
from hopcite.ingest.context import CONTEXT_TOKENS, contexts
from hopcite.models.protocols import Embedder

_SPECIAL_TOKENS = 6  # room for the model's markers and its prefix
# Amounts and table rules cost many tokens and say nothing about meaning. Keywords keep them.
_NOT_MEANING = re.compile(
    r"(?=[-(\d$|_.=—])"  # for speed: most characters are passed over at once
    r"(?:\(?\d+(?:[.,]\d+)+\)?|[$|]|(?<=\t)\(?\d{1,3}\)?(?!\S)|[-_.=—]{3,})"
)


def document_key(path: str, parsed: ParsedDocument) -> str:
    return f"{path}#{parsed.record}" if parsed.record else path or parsed.source


def content_digest(parsed: ParsedDocument) -> str:
    blocks = [(b.kind, b.text, b.level, b.page, b.part, b.cells) for b in parsed.blocks]
    return _digest(repr((parsed.title, parsed.date, blocks)))


def build_revision(path: str, parsed: ParsedDocument, embedder: Embedder) -> Revision:
    def count_tokens(texts: Sequence[str]) -> list[int]:
        return embedder.count_tokens([_NOT_MEANING.sub(" ", text) for text in texts])

    budget = embedder.window - CONTEXT_TOKENS - _SPECIAL_TOKENS
    cuts = cut_blocks(parsed.blocks, count_tokens, budget)
    return revision_of(path, parsed, cuts, embedder)


def revision_of(path: str, parsed: ParsedDocument, cuts: list[Cut], embedder: Embedder) -> Revision:
    key = document_key(path, parsed)
    file_name = "" if parsed.source else PurePath(parsed.record or path).stem.replace("_", " ")
    file_name = file_name.removeprefix("memory:")
    document = Document(
        key=key,
        path=path,
        source=parsed.source or key,
        title=parsed.title or file_name,
        digest=content_digest(parsed),
        chunk_count=len(cuts),
        date=parsed.date,
        pages=max((block.page for block in parsed.blocks if block.page), default=None),
        metadata=dict(parsed.metadata),
    )
    file_terms = terms(file_name) if parsed.title else []
    repeats: Counter[str] = Counter()
    chunks = []
    described = contexts(cuts, document.title, parsed.date, embedder.count_tokens)
    for position, (cut, context) in enumerate(zip(cuts, described, strict=True)):
        repeats[cut.text] += 1
        chunk = Chunk(
            id=_digest(f"{key}\0{repeats[cut.text]}\0{cut.text}")[:16],
            document=document,
            position=position,
            start=cut.start,
            text=cut.text,
            page=cut.page,
            location=cut.location,
            sentences=cut.sentences,
            context=context.line,
            terms=[*file_terms, *terms(context.line), *terms(cut.text)],
            names=context.names,
            subjects=context.subjects,
        )
        chunks.append(chunk)
    return Revision(document, chunks)


def add_summary(chunk: Chunk, summary: str) -> None:
    chunk.summary = summary
    chunk.terms = [*chunk.terms, *terms(summary)]


def embedding_text(chunk: Chunk) -> str:
    text = " ".join(_NOT_MEANING.sub(" ", chunk.text).split())
    return "\n".join(filter(None, [chunk.context, chunk.summary, text]))


def stored_text(chunks: Sequence[Chunk]) -> str:
    """The stretch of a document's stored text that these consecutive chunks cover."""
    pieces, end = [], None
    for chunk in chunks:
        overlap = 0 if end is None else end - chunk.start
        pieces.append(chunk.text[overlap:] if overlap >= 0 else SEPARATOR + chunk.text)
        end = chunk.start + len(chunk.text)
    return "".join(pieces)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
