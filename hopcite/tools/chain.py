"""Chain search: each next passage is chosen given those already found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath

import numpy as np

from hopcite.core.records import LOCAL_TOOLS, Chunk, Hit, Scope, TextQuery, Tool
from hopcite.ingest.names import SHORT, short_forms
from hopcite.models.protocols import Embedder
from hopcite.store.protocol import Store
from hopcite.tools.features import Chosen, Describer, uncovered
from hopcite.tools.leads import TITLE, leads_of
from hopcite.tools.links import Links
from hopcite.tools.pool import LONG_CHUNKS, Pool
from hopcite.tools.profile import label_terms
from hopcite.tools.question import Array, analyse
from hopcite.tools.scales import of_best, ranks
from hopcite.tools.scorer import Scorer

MAX_HOPS = 4  # passages whose names are followed
MAX_STEPS = 10  # after these, the rest are ordered at once
WORTH_FOLLOWING = 0.08  # chance of being evidence
SETTLED = 0.015  # when no candidate has this chance, the rest are ordered at once
FIRST_LIMIT = 25
CLAUSE_LIMIT = 12
NAME_LIMIT = 8
LEADS_SEARCHED = 4
DOCUMENTS_SEARCHED = 8
BOOK_CHUNKS = 100  # longer than any document in the fit
PULL, BOOK_PULL = 0.02, 2.0  # of plain similarity, beside the scorer
NAMED_FILE = 3  # beside each of the plain scores
_PLAIN = ("cosine", "topic_cosine", "words", "label")
COMMON_RARITY = 0.25  # a name less rare than this leads everywhere, and is not looked up


@dataclass(frozen=True)
class Method:
    """The parts of chain search in use. Only evaluation and planned searches switch any off."""

    tools: Sequence[Tool] = LOCAL_TOOLS
    chained: bool = True
    clauses: bool = True


class Chain:
    """One search."""

    def __init__(
        self, text: str, scope: Scope, store: Store, embedder: Embedder, method: Method
    ) -> None:
        self._scope = scope
        self._store = store
        self._embedder = embedder
        self._method = method
        self.question = analyse(text, store, method.clauses)
        stamp = store.embedding()
        self._vectors = self._embed(self.question.parts) if stamp else None
        self.pool = Pool(self.question, stamp.dimensions if stamp else 1)
        self.links = Links(self.pool)
        self.chosen = Chosen()
        self._rest = tuple(self.question.terms)
        self.describer = Describer(self.pool, self.links, self._vectors)

    def run(self, scorer: Scorer, k: int, found: Sequence[Chunk] = ()) -> list[Hit]:
        self._open(k + len(found))
        self.pool.add((chunk, "graph") for chunk in found)
        for at, chunk in enumerate(found):
            self._choose(self.pool.index(chunk), 0.9, follow=at >= len(found) - MAX_HOPS)
        hits: list[Hit] = []
        while len(hits) < k and len(set(self.chosen.places)) < len(self.pool):
            scores = scorer(self.describer.describe(self.chosen))
            order = scores + self._plain_pull()
            order[self.chosen.places] = -1
            settled = len(hits) >= MAX_STEPS or scores[order.argmax()] < SETTLED
            count = k - len(hits) if settled else min(1 + len(hits) // MAX_HOPS, k - len(hits))
            best = np.argsort(-order, kind="stable")[:count]
            for place in best[order[best] >= 0].tolist():
                hits.append(self._hit(place, min(float(order[place]), 1.0)))
                likely = scores[place] >= WORTH_FOLLOWING or len(hits) == 1
                follow = likely and not settled and len(hits) < min(k, MAX_HOPS + 1)
                self._choose(place, float(scores[place]), bool(follow))
        return hits

    def _plain_pull(self) -> Array:
        """Where the scorer is unsure, plain similarity decides: most of all in book-length
        documents, on which it was never fitted."""
        columns = self.describer.against_question().columns
        plain = np.sum([columns[name] for name in _PLAIN], axis=0)
        in_books = np.mean(self.pool.facts["document_chunks"] > BOOK_CHUNKS)
        if in_books:
            plain += NAMED_FILE * in_books * self._files_named()
        pull: Array = (PULL + BOOK_PULL * in_books**2) / (5 + ranks(plain))
        return pull

    def _files_named(self) -> Array:
        """How far each candidate's file name and title hold the question's names and years."""
        question = self.question
        labels = [_file_label(c.document.source, c.document.title) for c in self.pool.chunks]
        years = np.array([term.isdigit() for term in question.terms], bool)
        return of_best(question.held(labels) @ (2.0 * question.in_names + years))

    def _embed(self, texts: Sequence[str]) -> Array | None:
        return self._embedder.embed_queries(texts) if "vector" in self._method.tools else None

    def _gather(
        self, scope: Scope, queries: list[TextQuery], vectors: Array | None, limits: list[int]
    ) -> None:
        tagged: list[tuple[TextQuery, Tool]] = [
            (query, "graph" if query.names or query.subjects else "keyword") for query in queries
        ]
        tagged = [(query, tool) for query, tool in tagged if tool in self._method.tools]
        results = self._store.search_text([query for query, _ in tagged], scope)
        found = [(m.chunk, tool) for (_, tool), ms in zip(tagged, results, strict=True) for m in ms]
        if vectors is not None:
            results = self._store.search_vectors(vectors, scope, max(limits))
            found += [
                (m.chunk, "vector") for ms, n in zip(results, limits, strict=True) for m in ms[:n]
            ]
        self.pool.add(found)

    def _open(self, wanted: int) -> None:
        question = self.question
        limits = [
            max(FIRST_LIMIT, min(2 * wanted, wanted + FIRST_LIMIT)),
            *[CLAUSE_LIMIT] * (len(question.parts) - 1),
        ]
        queries = [
            TextQuery(question.terms_where(weights > 0), limit=limit)
            for weights, limit in zip(question.part_weights, limits, strict=True)
        ]
        terms = tuple(question.terms)
        if question.titles:
            subjects = tuple(name.key for name in question.titles)
            queries.append(TextQuery(terms, subjects=subjects, limit=2 * NAME_LIMIT))
        for at in np.argsort(-question.name_weights, kind="stable")[:LEADS_SEARCHED]:
            if question.name_weights[at] > COMMON_RARITY:
                names = _spellings(question.names[at].key)
                queries.append(TextQuery(terms, names, limit=NAME_LIMIT))
        self._gather(self._scope, queries, self._vectors, limits)
        if (self.pool.facts["document_chunks"] > LONG_CHUNKS).any():
            self._look_inside(queries[: len(limits)], max(CLAUSE_LIMIT, wanted))

    def _look_inside(self, queries: list[TextQuery], limit: int) -> None:
        """Searches again in the likeliest documents, if they hold more than has been seen."""
        pull = self.describer.against_question().columns["document_pull"]
        ranked = (self.pool.chunks[at].document for at in np.argsort(-pull, kind="stable"))
        top = list({document.key: document for document in ranked}.values())[:DOCUMENTS_SEARCHED]
        keys = tuple(document.key for document in top if document.chunk_count > LONG_CHUNKS)
        if not keys:
            return
        question, vectors = self.question, self._vectors
        queries = [*queries, TextQuery(question.terms_where(question.in_names))]
        if vectors is not None and top[0].chunk_count > BOOK_CHUNKS:
            # Words that name the document match all its passages, and its cover best.
            words = question.without(_file_label(top[0].source, top[0].title)) or question.text
            topic = self._embedder.embed_queries([words])
            self.describer.topic_vector, vectors = topic[0], np.concatenate([vectors, topic])
        self._gather(
            replace(self._scope, within=keys),
            [replace(query, limit=limit) for query in queries],
            vectors,
            [limit] * (0 if vectors is None else len(vectors)),
        )

    def _choose(self, place: int, trust: float, follow: bool) -> None:
        self.chosen.places.append(place)
        self.chosen.trusts.append(max(trust, 1e-6))
        if not (follow and self._method.chained):
            return
        question = self.question
        left = uncovered(self.pool, self.chosen) > 0.5
        rest = question.terms_where(left | ~question.in_names)
        queries = [TextQuery(question.terms_where(left), limit=NAME_LIMIT)]
        is_code = all(sentence.kind == "code" for sentence in self.pool.chunks[place].sentences)
        if "graph" in self._method.tools and not is_code:  # where capitals mark no names
            leads = leads_of(self.pool, self._store, place, trust)
            self.links.follow(place, leads)
            queries += _lead_queries(leads, rest)
        vectors = None
        if self._vectors is not None and len(question.parts) == 1 and rest != self._rest:
            self._rest = rest
            vectors = self._embed([question.without(set(question.terms) - set(rest))])
            self.chosen.rest_vector = None if vectors is None else vectors[0]
        self._gather(self._scope, queries, vectors, [NAME_LIMIT])

    def _hit(self, place: int, score: float) -> Hit:
        """Its link is the strongest name, not given by the question, in a chosen passage."""
        pool, links = self.pool, self.links
        hit = Hit(pool.chunks[place], score, tuple(pool.tools[place]))
        edges = np.flatnonzero(links.edges[:, 0] == place)
        for edge in edges[np.argsort(-links.edge_strengths()[edges], kind="stable")]:
            _, at, _, about, _ = links.edges[edge]
            lead = links.leads[at]
            source = int(lead["source"])
            is_name = lead["length"] and (about or lead["form"] != TITLE)
            is_telling = about or lead["rarity"] > COMMON_RARITY
            if is_name and is_telling and lead["asked"] < 1 and pool.apart(source, place):
                hit.link, hit.linked_from = " ".join(lead["text"].split()), pool.chunks[source].id
                break
        return hit


@lru_cache(maxsize=1024)
def _file_label(source: str, title: str) -> frozenset[str]:
    return label_terms(PurePath(source).stem, title)


def _spellings(key: str) -> tuple[str, ...]:
    return key, SHORT + key


def _lead_queries(leads: Array, rest: tuple[str, ...]) -> list[TextQuery]:
    leads = leads[leads["rarity"] > COMMON_RARITY]
    unasked = (leads["asked"] < 1) | (leads["is_subject"] > 0)
    names = leads["key"][(leads["form"] != TITLE) & unasked].tolist()
    queries = [
        TextQuery(rest, (*_spellings(key), *short_forms(key)), limit=NAME_LIMIT)
        for key in names[:LEADS_SEARCHED]
    ]
    if others := [spelling for key in names[LEADS_SEARCHED:] for spelling in _spellings(key)]:
        queries.append(TextQuery(rest, tuple(others), limit=2 * NAME_LIMIT))
    if subjects := (*leads["key"], *(SHORT + key for key in names if "_" in key)):
        queries.append(TextQuery(rest, subjects=subjects, limit=3 * NAME_LIMIT))
    return queries
