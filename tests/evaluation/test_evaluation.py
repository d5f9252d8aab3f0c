import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.core.errors import HopciteError
from hopcite.core.types import Passage
from hopcite.evaluation.configurations import CONFIGURATIONS
from hopcite.evaluation.metrics import contains, paired_interval, retrieval_scores, token_f1
from hopcite.evaluation.questions import Gold, Labelled, read_questions
from hopcite.evaluation.runner import evaluate
from hopcite.models.chat import open_chat


def passage(source, text="", page=None):
    return Passage(id=source, source=source, page=page, location="", text=text, score=0)


def test_retrieval_scores_match_a_worked_example():
    found = [passage("x.pdf"), passage("in/a.pdf", page=3), passage("b.pdf", page=1), passage("c")]
    gold = [Gold(doc="a.pdf", page=3), Gold(doc="b.pdf", page=2), Gold(doc="c")]
    expected = {"recall": 2 / 3, "all": 0, "mrr": 1 / 2, "context_precision": (1 / 2 + 2 / 4) / 2}
    assert retrieval_scores(found, gold) == pytest.approx(expected)


def test_either_end_of_a_gold_quote_finds_it():
    quote = " ".join(f"word{n}" for n in range(40))
    gold = Gold(doc="a", quote=quote)
    held = [gold.is_in(passage("a", text)) for text in (quote[:70], quote[-70:], quote[70:140])]
    assert held == [True, True, False]


def test_answers_match_by_whole_words():
    assert contains("It is in The Tromsø area.", ["tromso"])
    assert not contains("It took 1800 days.", ["180"])
    assert token_f1("red fox runs", "the red fox") == pytest.approx(0.8)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=8))
def test_the_interval_lies_among_the_differences(pairs):
    low, high = paired_interval(*zip(*pairs, strict=True))
    differences = [a - b for a, b in pairs]
    assert min(differences) - 1e-9 <= low <= high <= max(differences) + 1e-9


def test_a_bad_line_is_named(tmp_path):
    file = tmp_path / "questions.jsonl"
    file.write_text(json.dumps({"question": "Who?"}) + "\n\n" + json.dumps({"answers": []}))
    with pytest.raises(HopciteError, match="line 3, question"):
        read_questions(file)


def test_every_configuration_runs_and_misses_are_listed(researcher, write, word_reasoner):
    write("bees.txt", "Bees swarm in spring.")
    researcher.ingest(write("owls.txt", "Owls hunt voles.").parent)
    questions = [
        Labelled(
            id="hit", question="What do owls hunt?", answers=["voles"], gold=[Gold(doc="owls.txt")]
        ),
        Labelled(
            id="miss", question="When do bees swarm?", answers=["June"], gold=[Gold(doc="gone.txt")]
        ),
        Labelled(id="none", question="Acme revenue?", answerable=False),
    ]
    result = evaluate(researcher, questions, k=1, configurations=list(CONFIGURATIONS))
    for found in result.retrieval.values():
        assert found.scores["recall"] == 0.5
        assert [miss.id for miss in found.misses] == ["miss"]
    assert result.answers.scores["contains_answer"] == 0.5
    assert result.answers.scores["abstained_when_unanswerable"] == 1
    assert "gone.txt" in result.warnings[0]


def test_a_judge_grades_the_answers(researcher, write, word_reasoner, claude):
    researcher.ingest(write("owls.txt", "Owls hunt voles."))
    judge = open_chat(researcher.settings.model_copy(update={"model": None}), None, "strong")
    claude.script["other"] = [{"supported": [True], "relevant": False}]
    result = evaluate(researcher, [Labelled(question="What do owls hunt?")], judge=judge)
    assert (result.answers.scores["faithfulness"], result.answers.scores["relevance"]) == (1, 0)
    assert result.answers.calls == 1
    assert result.answers.dollars > 0
