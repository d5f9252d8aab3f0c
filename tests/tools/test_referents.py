import pytest

from hopcite.core.reasoner import Turn
from hopcite.tools.question import analyse
from hopcite.tools.referents import resolved

LAST = Turn(
    question="Who acquired Veltmark Energy?",
    answer="Veltmark Energy was bought by Greyfell Capital. Veltmark Energy is the Supplier.",
)


@pytest.mark.parametrize(
    ("follow_up", "restated"),
    [
        ("Where is it?", "Where is Greyfell Capital?"),
        ("Who chairs its board?", "Who chairs Greyfell Capital's board?"),
        ("How old is that firm?", "How old is Greyfell Capital?"),
        ("And the price?", None),
    ],
)
def test_with_nothing_else_to_go_on_a_pronoun_is_the_answer(over, follow_up, restated):
    store = over(note="Nothing of note.").store
    assert resolved(analyse(follow_up, store), LAST, []) == restated
