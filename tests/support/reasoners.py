"""A stand-in for the extractive reasoner, for tests that must know which sentences get quoted."""

from hopcite.core.reasoner import Assessment, Draft, DraftClaim, SentenceRef
from hopcite.core.text import terms


class WordReasoner:
    """Quotes each sentence found that shares a word with the question."""

    def __init__(self, *_):
        pass

    def assess(self, research):
        return Assessment()

    plan = assess

    def write(self, research):
        wanted = set(terms(research.question))
        claims = [
            DraftClaim(text=quote, support=[SentenceRef(passage_id=hit.chunk.id, sentence=at)])
            for hit in research.hits
            for at, quote in enumerate(map(hit.chunk.quote, hit.chunk.sentences))
            if wanted.intersection(terms(quote))
        ]
        return Draft(status="evidence" if claims else "not_found", claims=claims)

    def verify(self, research, draft):
        return draft
