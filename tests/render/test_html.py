import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser as Parsed

from hopcite.core.reports import CheckedQuote, CheckReport, Excerpt, Review, ReviewRow
from hopcite.core.types import (
    Citation,
    Claim,
    DocumentInfo,
    Documents,
    Hop,
    IngestReport,
    Link,
    Passages,
)
from hopcite.render.html import to_document, to_html
from hopcite.render.sources import short_names
from tests.support.results import HOSTILE, answer_saying

markup = st.text("<>&\"'/=; abp!-\x1b", min_size=1).map(lambda text: f"x/{text}")


def results_saying(text):
    answer = answer_saying(text)
    checked = CheckedQuote(number=1, citation=answer.citations[0], verdict="changed", note=text)
    info = DocumentInfo(source=text, path=text, title=text, date=None, pages=1, passages=1)
    return [
        answer,
        Passages(answer.passages),
        Documents([info]),
        Excerpt(id="p", state="changed", note=text, source=text, before=text, quote=text),
        IngestReport(skipped=answer.coverage.unread, warnings=[text]),
        Review(questions=[text], rows=[ReviewRow(source=text, note=text, answers=[answer])]),
        CheckReport(ok=False, quotes=[checked]),
    ]


def shape(html):
    return [(node.tag, sorted(node.attributes)) for node in Parsed(html).css("*")]


@given(markup)
@example(HOSTILE)
def test_no_text_changes_the_shape_of_a_result(text):
    for result, plain in zip(results_saying(text), results_saying("x/y"), strict=True):
        html = result._repr_html_()
        assert shape(html) == shape(to_html(plain))
        assert "\x1b" not in html


def test_a_claim_links_to_its_quote_highlighted_in_its_passage():
    page = Parsed(to_html(answer_saying("Fee: $5 and $6.", claim="See [1] and [2].")))
    (link,) = page.css(".hc-claim a")
    quote = page.css_first(f"{link.attributes['href']} mark")
    assert quote.text() == "Fee: $5 and $6."
    assert page.css_first(".hc-text").text() == "Before 1Fee: $5 and $6. after"
    assert page.css_first(".hopcite.mathjax_ignore.tex2jax_ignore mark")


@given(st.lists(st.tuples(st.integers(0, 900), st.integers(1, 300)), min_size=1, max_size=5))
def test_every_quote_is_shown_whole_however_they_overlap(spans):
    answer = answer_saying("x")
    text = answer.passages[0].text = "".join(f"w{n} " for n in range(300))
    answer.citations = [
        Citation(id=f"p1:{at}-{at + n}", source="s", page=1, location="", quote=text[at : at + n])
        for at, n in spans
    ]
    shown = {
        int(quote.css_first("a").text()): quote.css_first("mark").text()
        for quote in Parsed(to_html(answer)).css(".hc-quote")
    }
    assert shown == {n: citation.quote for n, citation in enumerate(answer.citations, 1)}


def test_the_picture_shows_the_links_that_lead_to_a_quote_even_in_a_cycle():
    answer = answer_saying("c")
    steps = [("Ada", "a", "b"), ("Stray", "a", "z"), ("Bo", "b", "c"), ("Cy", "c", "a")]
    links = [Link(entity=entity, source=s, target=t) for entity, s, t in steps]
    answer.hops = [Hop(question="q", tools=[], found=[], links=links)]
    drawn = [step.text().split() for step in Parsed(to_html(answer)).css(".hc-step")]
    assert drawn == [["a"], ["Ada", "b"], ["Bo", "c1"]]


@pytest.mark.parametrize(("source", "links"), [("https://a.example/", 1), ("javascript:x", 0)])
def test_only_a_web_address_becomes_a_link(source, links):
    assert len(Parsed(to_html(answer_saying(source))).css(".hc-from a")) == links


def test_plain_quotes_are_not_said_twice():
    answer = answer_saying("Words.")
    answer.claims = [Claim(text="Words.", citation_ids=[answer.citations[0].id])]
    assert not Parsed(to_html(answer)).css(".hc-claim")


def test_a_saved_page_loads_nothing_and_leaves_out_the_home_folder():
    answer = answer_saying("Words.")
    answer.citations[0].source = "/home/ada/deals/a.pdf"
    html = to_document(answer)
    assert not Parsed(html).css("script, link, [src]")
    assert "deals/a.pdf" in Parsed(html).text()
    assert "/home/ada" not in html


@given(st.sets(st.lists(st.sampled_from("ab"), min_size=1, max_size=5).map("/".join)))
def test_short_names_tell_files_apart(paths):
    names = short_names(f"/{path}" for path in paths)
    assert len(set(names.values())) == len(paths)
    assert all(source.endswith(name) for source, name in names.items())
