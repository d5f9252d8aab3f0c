from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hopcite import Researcher
from hopcite.evaluation.metrics import contains
from hopcite.evaluation.questions import read_questions
from hopcite.tools.evidence import MAX_WORDS

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTIONS = read_questions(EXAMPLES / "questions.jsonl")
CASE = "The Varden embezzlement case was solved by Ingrid Solheim. The trial lasted a month."


def quotes(answer):
    return [citation.quote for citation in answer.citations]


def test_the_sentences_of_each_hop_are_quoted_in_order(over, filler):
    home = "The weather was poor all week. Ms. Solheim lives in Tromsø."
    answer = over(case=CASE, home=home, **filler).ask(
        "Where does the person who solved the Varden case live?"
    )
    assert answer.status == "evidence"
    assert quotes(answer) == [CASE.partition(" The trial")[0], "Ms. Solheim lives in Tromsø."]
    assert "Ingrid Solheim" in [hop.entity for hop in answer.hops]


def test_a_broken_chain_is_partial_and_says_what_is_missing(over, filler):
    answer = over(case=CASE, **filler).ask("Where was the person who solved the Varden case born?")
    assert answer.status == "partial"
    assert "Ingrid Solheim" in answer.text
    assert "born" in " ".join(answer.missing)
    assert len(answer.hops) > 1


def test_an_unrelated_folder_gives_not_found(over):
    bees = "Bees swarm in spring. A colony of 50,000 workers yielded 30 kg of honey in 2023."
    answer = over(beekeeping=bees).ask("What was Acme's 2023 revenue?")
    assert (answer.status, answer.citations) == ("not_found", [])
    assert "Acme's 2023 revenue" in answer.text


def test_another_companys_figure_is_not_offered_as_evidence(over):
    researcher = over(report="Brightwell's 2023 revenue was $4.2 million, up from $3.9 million.")
    answer = researcher.ask("What was Acme's 2023 revenue?")
    assert answer.status in ("partial", "not_found")


def test_an_amendment_is_quoted_with_the_rule(over, filler):
    researcher = over(
        rule="# Retention Rule 2020\n\n4. Records of each sale must be kept for 180 days.",
        change="# Amendment 2024\n\nIn clause 4, for 180 read 270.",
        **filler,
    )
    said = " ".join(quotes(researcher.ask("How long must records of a sale be kept?")))
    assert "180 days" in said
    assert "for 180 read 270" in said


def test_a_table_row_comes_with_its_header(over, filler):
    table = "Depot | Staff | Opened\n---|---|---\nLindqvist | 41 | 1998\nMarlow | 17 | 2004"
    answer = over(depots=table, **filler).ask("When was the Marlow depot opened?")
    assert [quote.split()[0] for quote in quotes(answer)] == ["Depot", "Marlow"]


def test_a_follow_up_builds_on_the_earlier_question(over, filler):
    researcher = over(case=CASE, home="Ingrid Solheim lives in Tromsø.", **filler)
    first = researcher.ask("Who solved the Varden case?")
    assert "Tromsø" in researcher.ask("Where does she live?", follow_up=first.id).text


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    with Researcher(tmp_path_factory.mktemp("index"), model="none") as researcher:
        researcher.ingest(EXAMPLES / "corpus")
        yield researcher


@pytest.mark.parametrize("labelled", QUESTIONS, ids=lambda labelled: labelled.id)
def test_example_answers_hold_the_answer_or_say_that_they_may_not(examples, labelled):
    answer = examples.ask(labelled.question)
    if labelled.answers != ["no"] and not contains(" ".join(quotes(answer)), labelled.answers):
        assert answer.status in ("partial", "not_found")
    assert (answer.status == "not_found") == (not answer.citations)


WORDS = sorted({word for labelled in QUESTIONS for word in labelled.question.split()})


@settings(max_examples=25)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join))
def test_every_quote_is_an_exact_stretch_of_stored_text(examples, question):
    answer = examples.ask(question)
    passages = {passage.id: passage for passage in answer.passages}
    for citation in answer.citations:
        assert citation.quote in passages[citation.passage_id].text
    amended = 60  # words that an amendment may add
    assert len(" ".join(quotes(answer)).replace("|", "").split()) <= MAX_WORDS + amended


def test_a_name_is_followed_from_its_own_row_alone(over, filler):
    register = "Supplier | Buyer\n---|---\nVeltmark | Joost Vermeulen\nHsinwa | Nils Hartigan"
    joost = "Joost Vermeulen is the senior buyer. He works from the Porto office."
    nils = "Nils Hartigan buys frames. He works from the Taichung office."
    answer = over(register=register, joost=joost, nils=nils, **filler).ask(
        "Which office does the buyer for Hsinwa work from?"
    )
    assert "Taichung" in answer.text
    assert "Veltmark" not in answer.text


def test_a_follow_ups_pronoun_is_given_its_name(examples):
    first = examples.ask("Who acquired Veltmark Energy?")
    assert "Pellam Bikes" in examples.ask("What else does that firm own?", follow_up=first).text


def test_a_pronoun_is_quoted_with_the_sentence_that_names_it(over, filler):
    news = "Bees swarmed.\n\nPellam Estates has 14 sites. It is controlled by the Ashgrove family."
    said = quotes(over(news=news, **filler).ask("Which family controls Pellam Estates?"))
    assert said[:2] == ["Pellam Estates has 14 sites.", "It is controlled by the Ashgrove family."]


def test_one_short_file_that_holds_the_answer_is_never_not_found(over, filler):
    lease = "The rent is due quarterly.\n\nThis lease is governed by the law of Scotland."
    answer = over(lease=lease, **filler).ask("Which law governs the agreement?", only="lease.md")
    assert "Scotland" in answer.text


def test_a_row_comes_with_its_own_tables_header_alone(over, filler):
    ships = "Ship | Crew\n---|---\nPetrel | 4"
    depots = "Depot | Opened\n---|---\nMarlow | 2004"
    answer = over(tables=f"{ships}\n\n{depots}", **filler).ask("When was the Marlow depot opened?")
    assert [quote.split()[0] for quote in quotes(answer)] == ["Depot", "Marlow"]
