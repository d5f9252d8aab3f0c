"""Plans, assesses, writes and verifies with a language model."""

from hopcite.agent.language.evidence import Evidence, strongest_at_the_ends
from hopcite.agent.language.grounding import grounded
from hopcite.agent.language.replies import Findings, Search, Verdicts, Written
from hopcite.core.reasoner import Assessment, Draft, DraftClaim, Reasoner, Research, SubQuestion
from hopcite.core.records import LOCAL_TOOLS
from hopcite.models.chat import BadReplyError, Chat
from hopcite.prompts import load_prompt, section
from hopcite.tools.retriever import Retriever

CATALOGUE_DOCUMENTS = 30
MAX_SEARCHES = 5  # a round
MAX_SEARCH_CHARS = 1_000
MAX_KEPT = 40  # sentences
MAX_UNJUDGED = 20  # passages shown to the writer when a judgement failed
MAX_CLAIMS = 30


class LanguageReasoner:
    def __init__(self, strong: Chat, cheap: Chat, retriever: Retriever, fallback: Reasoner) -> None:
        self._strong = strong
        self._cheap = cheap
        self._retriever = retriever
        self._fallback = fallback

    def plan(self, research: Research) -> Assessment:
        try:
            return self._judge("plan", research)
        except BadReplyError as error:
            research.notes.warnings.append(f"{error} The extractive plan was used instead.")
            return self._fallback.plan(research)

    def assess(self, research: Research) -> Assessment:
        try:
            return self._judge("assess", research)
        except BadReplyError as error:
            research.notes.warnings.append(f"{error} The search ended there.")
            return Assessment()

    def write(self, research: Research) -> Draft:
        notes = research.notes
        if not notes.kept and notes.read == len(research.hits):
            return Draft(status="not_found")
        return self._draft(research, load_prompt("write", "evidence"))

    def verify(self, research: Research, draft: Draft) -> Draft:
        """Failed claims are repaired once if the answer depends on them, and otherwise dropped."""
        self._check(research, draft, draft.claims)
        if any(claim.fault and claim.essential for claim in draft.claims):
            draft = self._repaired(research, draft)
        failed = [claim for claim in draft.claims if claim.fault]
        draft.claims = [claim for claim in draft.claims if not claim.fault]
        draft.warnings += [f"A claim was dropped: {_summary(claim)}." for claim in failed]
        cited = {(ref.passage_id, ref.sentence) for claim in draft.claims for ref in claim.support}
        one_sided = draft.status == "conflicting" and len(cited) < 2
        if one_sided or any(claim.essential for claim in failed):
            draft.status = "partial"
        return draft

    def _judge(self, step: str, research: Research) -> Assessment:
        notes = research.notes
        local = any(hit.chunk.document.path for hit in research.hits) or not research.web
        catalogue = (
            self._retriever.catalogue(research.question, research.scope, CATALOGUE_DOCUMENTS)
            if local
            else []
        )
        evidence = Evidence(research, catalogue)
        prompt = "".join(
            [
                section("catalogue", map(evidence.described, catalogue)),
                section("searched", (_searched(asked, evidence) for asked in research.asked[1:])),
                section("established", notes.established),
                section("waiting", notes.later),
                evidence.shown(evidence.chunks[notes.read :], notes.kept),
                f"The web tool is {'available' if research.web else 'not available'}.\n",
                _question(research),
            ]
        )
        found = self._strong.structured(
            load_prompt(step, "evidence", "searching"), prompt, Findings
        )
        refs = [ref for ref in map(evidence.ref_of, dict.fromkeys(found.keep)) if ref]
        if refs or not found.keep:  # ids that all fail say nothing about the passages
            notes.kept, notes.read = refs[:MAX_KEPT], len(research.hits)
        notes.established, notes.later = found.established, found.later
        wanted = [search for search in found.searches if search.question.strip()][:MAX_SEARCHES]
        follow_ups = [_sub_question(search, evidence, research.web) for search in wanted]
        for number, chunk in enumerate(evidence.chunks, 1):
            if number in found.read_around[:MAX_SEARCHES]:
                text = f"What stands around the passage from {evidence.header(chunk)}?"
                follow_ups.append(SubQuestion(text=text, tools=[], around=[chunk.id]))
        return Assessment(missing=found.missing, follow_ups=follow_ups)

    def _draft(self, research: Research, system: str, feedback: str = "") -> Draft:
        evidence, notes = Evidence(research), research.notes
        unjudged = evidence.chunks[notes.read :][:MAX_UNJUDGED]
        passages = list(dict.fromkeys([*evidence.passages_of(notes.kept), *unjudged]))
        prompt = evidence.shown(strongest_at_the_ends(passages)) + feedback + _question(research)
        written = self._strong.structured(system, prompt, Written)
        questions = "\n".join([*(turn.question for turn in research.history), research.question])
        claims = [grounded(claim, evidence, questions) for claim in written.claims[:MAX_CLAIMS]]
        if written.status == "not_found" or not claims:
            return Draft(status="not_found", missing=written.missing)
        for claim in claims if written.status == "conflicting" else claims[:1]:
            claim.essential = True
        return Draft(
            status=written.status, claims=claims, missing=written.missing, tally=written.tally
        )

    def _check(self, research: Research, draft: Draft, claims: list[DraftClaim]) -> None:
        """Gives a fault to each of these claims that the cheap model finds unsupported."""
        if not (claims := [claim for claim in claims if not claim.fault]):
            return
        evidence = Evidence(research)
        passages = evidence.passages_of(ref for claim in claims for ref in claim.support)
        listed = (f"{n}. {_listed(claim, evidence)}" for n, claim in enumerate(claims, 1))
        prompt = evidence.shown(passages) + _question(research) + section("claims", listed)
        system = load_prompt("check", "evidence")
        checked = self._cheap.structured(system, prompt, Verdicts, context=len(claims))
        for verdict in checked.verdicts:
            if not verdict.supported:
                fault = f"its citations do not support it: {verdict.reason}"
                claims[verdict.claim - 1].fault = fault
        if draft.status == "answered" and claims == draft.claims and not checked.answers_question:
            draft.status = "partial"
            draft.warnings.append("The check found that the claims do not answer the question.")

    def _repaired(self, research: Research, draft: Draft) -> Draft:
        evidence = Evidence(research)
        lines = (
            f"{_listed(claim, evidence)} {f'FAILED, as {claim.fault}' if claim.fault else 'PASSED'}"
            for claim in draft.claims
        )
        passed = [claim for claim in draft.claims if not claim.fault]
        try:
            system = load_prompt("write", "evidence", "repair")
            repaired = self._draft(research, system, section("draft", lines))
            new = []
            for claim in repaired.claims:
                if any((claim.text, claim.support) == (old.text, old.support) for old in passed):
                    claim.fault = ""
                else:
                    new.append(claim)
            self._check(research, repaired, new)
        except BadReplyError as error:
            return draft.model_copy(update={"warnings": [str(error)]})
        if not new:  # what failed was only left out
            return draft
        reasons = dict.fromkeys(_summary(claim) for claim in draft.claims if claim.fault)
        repaired.warnings += [f"A claim was sent back to be rewritten: {why}." for why in reasons]
        return repaired


def _question(research: Research) -> str:
    earlier = (
        line for turn in research.history for line in (f"Q: {turn.question}", f"A: {turn.answer}")
    )
    return (
        section("conversation", earlier)
        + f"Today is {research.day}.\n"
        + section("question", [research.question])
    )


def _searched(asked: SubQuestion, evidence: Evidence) -> str:
    files = [*(evidence.labels.get(key, "") for key in asked.documents), *asked.only]
    return (asked.words or asked.text) + (f" (only in {', '.join(files)})" if files else "")


def _sub_question(search: Search, evidence: Evidence, web: bool) -> SubQuestion:
    keys = {label: key for key, label in evidence.labels.items()}
    tools = [tool for tool in dict.fromkeys(search.tools) if web or tool != "web"]
    return SubQuestion(
        text=search.question[:MAX_SEARCH_CHARS],
        words=search.words.strip()[:MAX_SEARCH_CHARS],
        tools=tools or list(LOCAL_TOOLS),
        documents=[keys[name] for name in search.files if name in keys],
        only=[name for name in search.files if name not in keys][:MAX_SEARCHES],
        entity=search.entity.strip() or None,
    )


def _listed(claim: DraftClaim, evidence: Evidence) -> str:
    computed = f"; computed: {'; '.join(claim.workings)}" if claim.workings else ""
    return f"{claim.text} (cites {', '.join(map(evidence.id_of, claim.support))}{computed})"


def _summary(claim: DraftClaim) -> str:
    """Why it failed, without repeating any of what it claimed."""
    return claim.fault.partition(":")[0]
