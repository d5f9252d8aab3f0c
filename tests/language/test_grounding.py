from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.agent.language.arithmetic import SUM, work_out
from hopcite.agent.language.evidence import Evidence
from hopcite.agent.language.grounding import grounded
from hopcite.agent.language.replies import WrittenClaim
from hopcite.core.reasoner import Research
from hopcite.core.records import EVERYTHING, Hit
from hopcite.ingest.readers.markdown import parse_markdown
from hopcite.ingest.revision import build_revision
from tests.support.embedders import HashEmbedder

AMOUNTS = st.integers(2_100, 10**9)  # above the years


def evidence_of(text):
    chunks = build_revision("/notes.md", parse_markdown(text), HashEmbedder()).chunks
    return Evidence(Research("", EVERYTHING, [Hit(chunk, 0.0) for chunk in chunks]))


def fault(claim, source):
    """The claim cites the last sentence of the source."""
    evidence = evidence_of(source)
    last = f"{len(evidence.chunks)}.{len(evidence.chunks[-1].sentences)}"
    return grounded(WrittenClaim(text=claim, cites=[last]), evidence, "What happened?").fault


def result(expression):
    return work_out(SUM.fullmatch(f"{{= {expression}}}")).result


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("It cost $8.7 billion.", "It cost $8,738 million."),
        ("It cost $8.74bn.", "(In millions)\n\n|Item|2018|\n|-|-|\n|Cost|8,738|"),
        ("It lost $16,135 million.", "|Item|$m|\n|-|-|\n|Profit|(16,135)|"),
        ("It cost $4 billion or more.", "(In millions) It cost 4 to 5 billion."),
        ("It has two million users.", "It has 2,000,000 users."),
        ("It has 25 sites.", "It has twenty-five sites."),
        ("It has about 1,200 staff.", "It has 1,187 staff."),
        ("It cost 1,234.5 euros.", "It cost 1.234,5 euros."),
        ("It opened on 3 March 2024.", "It opened on 2024-03-03."),
        ("Sales rose in FY22.", "Sales rose in 2022."),
        ("It is run by Solheim.", "Ingrid Solheim came in 1990. She runs it."),
        ("It was told by the WHO.", "The World Health Organization told it."),
        ("It is Norwegian.", "It comes from Norway."),
        ("It paid {= 200 * 0.15} euros.", "It paid 15% of 200 euros."),
    ],
)
def test_another_spelling_is_held(claim, source):
    assert fault(claim, source) == ""


@pytest.mark.parametrize(
    ("claim", "source", "wrong"),
    [
        ("It cost $8.8 billion.", "It cost $8,738 million.", "figure"),
        ("It cost $8.7 million.", "It cost $8,738 million.", "figure"),
        ("It cost $45 billion.", "(In millions)\n\n|Item|2018|\n|-|-|\n|Cost|45|", "figure"),
        ("It has 1,200 staff.", "It has 1,187 staff.", "figure"),
        ("It has 40 sites.", "Acme has 40 trucks. It has many sites.", "figure"),
        ("It has forty sites.", "It has 52 sites.", "figure"),
        ("It opened in 2020.", "It opened in 2021.", "figure"),
        ("It opened in April 2021.", "It opened in June 2021.", "date"),
        ("It is run by Anders Berg.", "It is run by Ingrid Solheim.", "name"),
        ("It is {= 100 / 4}.", "It is 73.", "arithmetic"),
        ("It is {= 73 / 0}.", "It is 73.", "arithmetic"),
        ("It is {= 73 + 1.", "It is 73.", "arithmetic"),
    ],
)
def test_what_the_source_lacks_is_a_fault(claim, source, wrong):
    assert wrong in fault(claim, source)


@given(AMOUNTS, st.sampled_from(["", ",", " ", "'"]), st.sampled_from(["", ","]))
def test_an_amount_is_held_however_its_digits_are_grouped(amount, theirs, ours):
    def spelled(mark):
        return f"It sold {amount:,} units.".replace(",", mark)

    assert fault(spelled(ours), spelled(theirs)) == ""


@given(AMOUNTS, st.integers(1, 10**6))
def test_any_other_amount_is_a_fault(amount, error):
    assert "figure" in fault(f"It sold {amount + error:,} units.", f"It sold {amount:,} units.")


@given(st.integers(1_000, 999_999), st.integers(0, 2))
def test_rounding_is_held_and_misrounding_is_not(millions, decimals):
    source, rounded = f"It cost ${millions:,} million.", round(millions / 1e3, decimals)
    assert not fault(f"It cost ${rounded:.{decimals}f} billion.", source)
    assert fault(f"It cost ${rounded + 2 / 10**decimals:.{decimals}f} billion.", source)


@given(
    st.integers(-(10**6), 10**6), st.integers(1, 10**6), st.sampled_from("+-*/"), st.integers(0, 3)
)
def test_arithmetic_agrees_with_exact_fractions(a, b, sign, decimals):
    exact = {"+": a + b, "-": a - b, "*": a * b, "/": Fraction(a, b)}[sign]
    printed = Fraction(result(f"{a:,} {sign} {b:,} | {decimals}").replace(",", ""))
    assert abs(printed - exact) <= Fraction(1, 2 * 10**decimals)


def test_results_are_printed_as_people_write_them():
    sums = ["2.675 * 1 | 2", "1990 + 10", "5 / 2", "0 - 0.001 | 1", "$1,200 * 3"]
    assert list(map(result, sums)) == ["2.68", "2000", "2.5", "0.0", "3,600"]


@pytest.mark.parametrize(
    "text", ["len('a')", "9 ** 9 ** 9", "1e999", "(-8) ** 0.5", "x + 1", "1, 2"]
)
def test_only_finite_arithmetic_is_done(text):
    with pytest.raises(ValueError):
        result(text)


@given(
    st.text("0123456789.,{}=|+-*/()$%eE Mm²٣\0", max_size=40),
    st.text("0123456789.[]- ", max_size=6),
)
def test_any_reply_is_judged_without_an_exception(text, cited):
    evidence = evidence_of("It is 73. It was 12.")
    for wording in (text, f"{{= {text}}}"):
        claim = grounded(WrittenClaim(text=wording, cites=["1.1", cited]), evidence, text)
        assert claim.fault or len(claim.support) == 2
        claim = grounded(WrittenClaim(text=wording, cites=["1.1"]), evidence, "")
        assert claim.fault or "{=" not in claim.text
