"""Puts a random draw of benchmark questions to the language model, and scores the answers.

    python -m benchmarks.answers DATA INDEXES ANSWERS.jsonl [--draw N] [--grades GRADES.json]

The model is whichever `ask` would use. Answers already in ANSWERS.jsonl are not asked for again.
An answer whose first claim holds the expected words is correct. The others are printed, to be
read and graded in GRADES.json as {"question id": "correct" or "wrong"}.
"""

import argparse
import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from benchmarks.sets import SETS
from hopcite import Researcher
from hopcite.core.types import Answer
from hopcite.evaluation.metrics import answer_words, contains

SEED = 4
STRATA = {  # (set, answerable): questions in a draw
    ("musique", True): 10,
    ("financebench", True): 10,
    ("multihop_rag", True): 7,
    ("multihop_rag", False): 3,
}
OUTCOMES = ("correct", "wrong", "abstained", "ungraded")


def drawn(data, draw):
    """Successive draws are slices of one shuffle, so they share no question."""
    for (name, answerable), count in STRATA.items():
        questions = [q for q in SETS[name].questions(data) if q.answerable == answerable]
        random.Random(SEED).shuffle(questions)
        yield from ((name, question) for question in questions[draw * count :][:count])


def read_answers(path):
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return {record["id"]: Answer(**record["answer"]) for record in records}


def ask_all(questions, indexes, path, max_seconds, at_once):
    with ExitStack() as stack:
        out = stack.enter_context(path.open("a", encoding="utf-8"))
        researchers = {
            name: stack.enter_context(Researcher(indexes / name, max_seconds=max_seconds))
            for name in {name for name, _ in questions}
        }
        if any(researcher.model_name() == "none" for researcher in researchers.values()):
            raise SystemExit("This benchmark needs a language model. Set ANTHROPIC_API_KEY.")
        pool, done = stack.enter_context(ThreadPoolExecutor(at_once)), read_answers(path)
        asked = {
            pool.submit(researchers[name].ask, question.question): question.id
            for name, question in questions
            if question.id not in done
        }
        for future in as_completed(asked):
            record = {"id": asked[future], "answer": future.result().model_dump(mode="json")}
            print(json.dumps(record), file=out, flush=True)


def outcome(question, answer, grades):
    """`partial` is an abstention even if its claims hold the expected words."""
    abstained = answer.status in ("partial", "not_found")
    if not question.answerable:
        return "correct" if abstained else "wrong"
    if abstained:
        return "abstained"
    first = answer.claims[0].text
    if answer_words(question.answers[0]) in (["yes"], ["no"]):
        first = answer_words(first)[0]
    return grades.get(question.id, "correct" if contains(first, question.answers) else "ungraded")


def report(questions, answers, grades):
    counts = {}
    for name, question in questions:
        answer = answers[question.id]
        result = outcome(question, answer, grades)
        for row in (name if question.answerable else "unanswerable", "all"):
            counts.setdefault(row, Counter())[result] += 1
        if result != "correct":
            print(f"{result}: {question.id}: {question.question}\n  expected: {question.answers}")
            print(f"  {answer.status}: {answer.text}\n  {[*answer.missing, *answer.warnings]}\n")
    counts["all"] = counts.pop("all")
    print(f"{'':14}", *(f"{name:>10}" for name in OUTCOMES))
    for row, counted in counts.items():
        print(f"{row:14}", *(f"{counted[name]:10}" for name in OUTCOMES))
    for field in ("calls", "input_tokens", "output_tokens", "dollars"):
        values = [getattr(answers[question.id].usage, field) for _, question in questions]
        print(f"{field}: median {median(values):g}, mean {mean(values):g}, most {max(values):g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for positional in ("data", "indexes", "answers"):
        parser.add_argument(positional, type=Path)
    parser.add_argument("--draw", type=int, default=0, choices=range(4))
    parser.add_argument("--grades", type=Path)
    parser.add_argument("--max-seconds", type=float, default=180)
    parser.add_argument("--at-once", type=int, default=4)
    args = parser.parse_args()
    chosen = list(drawn(args.data, args.draw))
    ask_all(chosen, args.indexes, args.answers, args.max_seconds, args.at_once)
    graded = json.loads(args.grades.read_text()) if args.grades else {}
    report(chosen, read_answers(args.answers), graded)
