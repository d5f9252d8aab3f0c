"""The reasoner that needs no language model: it answers with the sentences of the chain."""

from hopcite.core.reasoner import Assessment, Draft, DraftClaim, Research, SentenceRef
from hopcite.core.text import terms
from hopcite.tools.retriever import Retriever


class ExtractiveReasoner:
    def __init__(self, retriever: Retriever) -> None:
        self._retriever = retriever

    def plan(self, research: Research) -> Assessment:
        return Assessment()

    def assess(self, research: Research) -> Assessment:
        return Assessment()

    def write(self, research: Research) -> Draft:
        wanted, claims = set(terms(research.question)), []
        for chunk in (hit.chunk for hit in research.hits[:3]):
            shared = [len(wanted & set(terms(chunk.quote(s)))) for s in chunk.sentences]
            if max(shared):
                at = shared.index(max(shared))
                support = [SentenceRef(passage_id=chunk.id, sentence=at)]
                claims.append(DraftClaim(text=chunk.quote(chunk.sentences[at]), support=support))
        return Draft(status="evidence" if claims else "not_found", claims=claims)

    def verify(self, research: Research, draft: Draft) -> Draft:
        return draft
