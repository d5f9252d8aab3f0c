import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite import Researcher
from hopcite.core.text import terms
from hopcite.tools.hop_questions import still_asked
from hopcite.tools.question import analyse


@pytest.fixture(scope="module")
def left_of(tmp_path_factory):
    with Researcher(tmp_path_factory.mktemp("index")) as researcher:
        researcher.add("Nothing of note.", "note")
        yield lambda text, said: still_asked(
            analyse(text, researcher.store), frozenset(terms(said))
        )


@pytest.mark.parametrize(
    ("question", "said", "left"),
    [
        ("Who owns the firm that made the cells?", "Acme made the cells.", "Who owns X?"),
        ("Where was the author of Dune born?", "Dune was written by Herbert.", "Where was X born?"),
        ("Who is Ada Lee's mother?", "Ada Lee is the daughter of Bo.", "Who is X's mother?"),
    ],
)
def test_what_a_sentence_settles_is_taken_out(left_of, question, said, left):
    assert "X".join(left_of(question, said)) == left


def test_an_unrelated_sentence_settles_nothing(left_of):
    assert left_of("Who owns the firm?", "Bees swarm in spring.") is None


WORDS = st.lists(st.sampled_from("who owns the firm that Acme made , cells ? 's 12 東京".split()))  # noqa: SIM905


@given(WORDS.map(" ".join), WORDS.map(" ".join))
def test_only_one_stretch_is_ever_taken_out(left_of, question, said):
    before, after = left_of(question, said) or ("", "")
    assert question.startswith(before)
    assert question.removeprefix(before).endswith(after)
