"""Three documents that chain, and a scripted model that follows the chain."""

from tests.support.anthropic_server import claims, keep

FILES = {
    "recall.txt": "The cells in the recalled battery were made by Veltmark Energy.",
    "deal.txt": "Veltmark Energy was acquired by Greyfell Capital for EUR 310 million.",
    "fund.txt": "Moira Tennant set up Greyfell Capital in 2009. She lives in Leith.",
    "bees.txt": "Bees swarm in spring.",
}
QUESTION = "Who is behind the buyer of the maker of the cells in the recalled battery?"
CHAIN = ("were made by", "was acquired by", "set up")
ANSWER = ("Moira Tennant set up the buyer, Greyfell Capital.", *CHAIN)

PLAN = keep(
    CHAIN[0],
    searches=[{"question": "Who bought it?", "files": ["deal.txt"], "entity": "Veltmark Energy"}],
    later=["Who founded the buyer?"],
    missing=["Who bought Veltmark Energy?"],
)
FOLLOW = keep(
    *CHAIN[:2],
    searches=[{"question": "Who set it up?", "files": ["fund.txt"], "entity": "Greyfell Capital"}],
    established=["Greyfell Capital bought the maker"],
    missing=["Who set up Greyfell Capital?"],
)
SETTLED = keep(*CHAIN)
STEPS = ["plan", "assess", "assess", "write", "check"]


def script_happy_path(server):
    def assess(call):
        return (SETTLED if "Moira" in call.prompt else FOLLOW)(call)

    server.will(plan=PLAN, assess=assess, write=claims(ANSWER))


def quotes(answer):
    return [citation.quote for citation in answer.citations]
