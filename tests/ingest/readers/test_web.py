import datetime

import pytest

from hopcite.core.errors import UnreadableError
from tests.support.reading import read_one, rows, texts, zipped

MENU = '<a href="/">Home</a> <a href="/a">About</a> <a href="/b">Shop</a>'


def book(**more):
    package = (
        '<package xmlns:dc="urn:dc"><metadata><dc:title>Birds</dc:title>'
        "<dc:date>2024-03-15</dc:date>"
        '</metadata><manifest><item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>'
        '</manifest><spine><itemref idref="z"/><itemref idref="a"/></spine></package>'
    )
    container = '<container><rootfile full-path="book/p.opf"/></container>'
    return zipped(
        {
            "META-INF/container.xml": container,
            "book/p.opf": package,
            "book/z.xhtml": "<html><head><title/></head><body><h1>One</h1></body></html>",
            "book/a b.xhtml": "<p>Two</p>",
            **more,
        }
    )


def test_only_content_is_read():
    document = read_one(
        "a.HTM",
        "<title>Harbour | The Post</title><style>p{}</style>"
        '<meta property="article:published_time" content="2024-03-15T08:00:00Z">'
        f'<nav>Skip</nav><div>{MENU}</div><ul class="menu"><li><a href=/>A<li><a href=/b>B</ul>'
        "<header><h1>Harbour</h1></header><script>var x</script><p hidden>No</p>"
        "<p>It <b>cost</b> <del>4</del>5<sup>1</sup>\n &amp; more.<ol start=3><li><p>Third</ol>"
        "<pre>a\n  b</pre>",
    )
    assert texts(document) == ["Harbour", "It cost 5^1 & more.", "3. Third", "a\n  b"]
    assert (document.title, document.date) == ("Harbour", datetime.date(2024, 3, 15))


def test_a_data_table_within_a_layout_table():
    document = read_one(
        "a.html",
        f"<table><tr><td>{MENU}<td><h2>Sales</h2><p>Up.</p><table><caption>In EUR</caption>"
        "<tr><th rowspan=2>Shop<th colspan=2>2023<tr><th>H1<th>H2"
        "<tr><th>A<td>1<td>2</table></table>",
    )
    assert [(block.kind, block.text) for block in document.blocks] == [
        *(("heading", "Sales"), ("paragraph", "Up."), ("table_head", "In EUR")),
        *(("table_head", "Shop | 2023"), ("table_head", "Shop | H1 | H2")),
        ("table_row", "Shop: A | 2023 H1: 1 | 2023 H2: 2"),
    ]


def test_a_filing_table_with_signs_in_cells_of_their_own():
    assert rows(
        "a.html",
        "<table><tr><td><td colspan=7>Year ended December 31,"
        "<tr><td><td colspan=3>2023<td><td colspan=3>2022"
        "<tr><td>Sales<td>$<td>1,200<td><td><td>$<td>900<td>"
        "<tr><td>Loss<td colspan=2>(40<td>)<td><td colspan=2>7<td></table>",
    ) == [
        "Sales | Year ended December 31, 2023: $1,200 | Year ended December 31, 2022: $900",
        "Loss | Year ended December 31, 2023: (40) | Year ended December 31, 2022: 7",
    ]


def test_a_table_without_a_header_does_not_borrow_the_one_before():
    document = read_one(
        "a.html",
        "<table><tr><th>Shop<th>Q1<tr><td>A<td>1</table><table><tr><td>Tax<td>25<tr><td>Fee<td>3</table>",
    )
    assert [block.kind for block in document.blocks][:3] == ["table_head", "table_row", "paragraph"]


def test_unclosed_tags_are_read_up_to_the_limit():
    assert texts(read_one("a.html", "<div>" * 2000 + "Deep")) == ["Deep"]
    with pytest.raises(UnreadableError, match="nested deeper"):
        read_one("a.html", "<div>" * 200_000)


def test_huge_spans_are_refused():
    with pytest.raises(UnreadableError, match="cells"):
        read_one("a.html", "<table><tr><td colspan=9999 rowspan=9999>x<td>y" + "<tr>" * 5000)


def test_epub_follows_its_spine():
    document = read_one("a.epub", book())
    assert texts(document) == ["One", "Two"]
    assert (document.title, document.date) == ("Birds", datetime.date(2024, 3, 15))


def test_epub_with_drm():
    listing = '<encryption><CipherReference URI="book/z.xhtml"/></encryption>'
    with pytest.raises(UnreadableError, match="DRM"):
        read_one("a.epub", book(**{"META-INF/encryption.xml": listing}))


def test_a_filing_set_with_styles_alone():
    def bold(text):
        return f'<div><span style="font-weight:700">{text}</span></div>'

    document = read_one(
        "a.htm",
        f"<title>acme-20231231</title>{bold('FORM 10-K')}"
        f"{bold('For the fiscal year ended December 31, 2023')}{bold('Acme Inc.')}"
        f"<div>(Exact name of registrant)</div>{bold('Item 1. Business')}{bold('Piers')}"
        '<div>We own <span style="text-decoration:line-through">9</span> 10'
        '<span style="position:relative;top:-3pt">2</span></div>'
        '<div>4</div><hr style="page-break-after:always"/><a href="#top">Table of Contents</a>',
    )
    assert (document.title, str(document.date)) == ("Acme Inc. FORM 10-K", "2023-12-31")
    item, topic, text = document.blocks[-3:]
    assert (item.text, topic.text, text.text) == ("Item 1. Business", "Piers", "We own 10^2")
    assert 0 < item.level < topic.level


def test_a_page_saved_as_a_single_file():
    saved = (
        'Subject: Piers\nContent-Type: multipart/related; boundary="b"\n\n--b\n'
        "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
        "<title>Piers</title><p>The pier in Troms=C3=B8 is op=\nen.\n--b\n"
        "Content-Type: text/css\n\np {}\n--b--\n"
    )
    document = read_one("a.mhtml", saved)
    assert (document.title, texts(document)) == ("Piers", ["The pier in Tromsø is open."])
