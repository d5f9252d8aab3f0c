"""Web pages: their content, without scripts, hidden text and navigation."""

import datetime
import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest.readers.dates import find_date, parse_date
from hopcite.ingest.readers.decoding import one_line, superscript
from hopcite.ingest.readers.html_tables import BULLETS, data_rows
from hopcite.ingest.readers.limits import MAX_HTML_NESTING, CellBudget, check_nesting
from hopcite.ingest.readers.tables import add_table
from hopcite.ingest.readers.text import split_paragraphs
from hopcite.ingest.readers.titles import bold_block, filing_title, leading_heading, usable_title

_NOT_CONTENT = (
    "script, style, template, noscript, svg, iframe, object, select, button, nav, title, rt, "
    "del, s, strike, annotation, [role=navigation], [role=search], [role=contentinfo], "
    "[hidden]:not([hidden=until-found]), [style*='display:none' i], [style*='display: none' i], "
    "[style*=line-through i]"
)
_PERHAPS_NAVIGATION = "header, footer, aside, [role=banner], " + ", ".join(
    f"[{name}*={word} i]" for name in ("id", "class") for word in ("nav", "menu", "breadcrumb")
)
_DATE_TAGS = ", ".join(
    f"meta[{name}='{value}' i]"
    for name in ("name", "property", "itemprop")
    for value in (
        *("article:published_time", "datePublished", "date", "pubdate", "dc.date"),
        *("dcterms.date", "dcterms.issued", "citation_date", "citation_publication_date"),
    )
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCK_TAGS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr"),
    "ul",
}
# XHTML's <title/> or <script/> would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(?!br\b)([a-zA-Z][\w:]*+)(/|[^<>]*+(?<=[\"'\s]/))>")
_BOLD_STYLE = re.compile(r"(?i)font(?:-weight)?: ?(?:bold|[6-9]00)")
_RAISED_STYLE = re.compile(r"(?i)vertical-align: ?super|position: ?relative;\s*top: ?-[2-9]")
_PAGE_NUMBER = re.compile(r"(?:[A-Z]-)?\d{1,3}")
_CONTAINER_TAG = re.compile(r"<(/?)(?:div|table|ul|ol|dl|blockquote|section|article)\b", re.I)


def parse_html(text: str) -> ParsedDocument:
    tags = Counter(_CONTAINER_TAG.findall(text))
    check_nesting(tags[""] - tags["/"], MAX_HTML_NESTING)
    tree = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", text))
    tab = tree.css_first("head title")
    title, date = usable_title(tab.text() if tab else ""), _stated_date(tree)
    for node in reversed(tree.css(_NOT_CONTENT)):
        if node.tag not in ("html", "body"):  # pages hide these until their scripts have run
            node.decompose()
    for node in reversed(tree.css(_PERHAPS_NAVIGATION)):
        if node.tag not in ("html", "body", "a") and _is_mostly_links(node):
            node.decompose()
    blocks = _Walker(CellBudget()).read(tree.body) if tree.body else []
    heading = next((block.text for block in blocks if block.level == 1), "")
    if heading and title.startswith(heading):  # the tab adds the site's name
        title = heading
    title = filing_title([block.text for block in blocks[:40]]) or title
    return ParsedDocument(blocks, title or leading_heading(blocks), date or find_date(blocks))


def _stated_date(tree: LexborHTMLParser) -> datetime.date | None:
    stated = [meta.attrs.sget("content") for meta in tree.css(_DATE_TAGS)]
    for script in tree.css("script[type='application/ld+json']"):
        stated += re.findall(r'"datePublished"\s*:\s*"([^"]+)"', script.text())
    times = tree.css("time[pubdate], time[itemprop=datePublished], article header time")
    stated += [time.attrs.sget("datetime") for time in times]
    return next(filter(None, map(parse_date, stated)), None)


def _is_mostly_links(node: LexborNode) -> bool:
    links = node.css("a[href]")
    if len(links) < 2 or node.css_first("h1, main, article"):
        return False
    return sum(len(link.text(strip=True)) for link in links) > 0.6 * len(node.text(strip=True))


class _Walker:
    """Gathers text into blocks. It keeps its own stack, since unclosed tags nest deeply."""

    def __init__(self, budget: CellBudget, in_cell: bool = False) -> None:
        self._budget = budget
        self._in_cell = in_cell
        self._blocks: list[Block] = []
        self._pieces: list[str] = []
        self._links: list[int] = []  # the length of each link among the pieces
        self._counters: list[int | None] = []  # the next number of each open list
        self._marker = ""
        self._is_bold = True  # so far, all of the pieces are

    def read(self, root: LexborNode) -> list[Block]:
        stack = [("", False, root.iter(include_text=True))]
        while stack:
            tag, bold, children = stack[-1]
            node = next(children, None)
            if node is None:
                stack.pop()
                self._leave(tag)
            elif node.is_text_node:
                self._pieces.append(text := (node.text_content or "").replace("\n", " "))
                self._is_bold &= bold or not text.strip()
            elif node.is_element_node and self._enter(node, tag, style := node.attrs.sget("style")):
                bold = bold or node.tag in ("b", "strong") or bool(_BOLD_STYLE.search(style))
                stack.append((node.tag or "", bold, node.iter(include_text=True)))
                check_nesting(len(stack), MAX_HTML_NESTING)
        self._flush("")
        return self._blocks

    def _enter(self, node: LexborNode, parent: str, style: str) -> bool:
        """Takes in an element, and says whether its children are still to be read."""
        tag = node.tag or ""
        if tag in _BLOCK_TAGS:
            self._flush(parent)
        if "page-break" in style and self._blocks and _PAGE_NUMBER.fullmatch(self._blocks[-1].text):
            self._blocks.pop()
        if tag == "br":
            self._pieces.append("\n")
        elif tag == "a" and "href" in node.attrs:
            self._links.append(len(one_line(node.text())))
        elif tag == "sup" or (tag in ("span", "font") and _RAISED_STYLE.search(style)):
            self._pieces.append(superscript(node.text()))
            return False
        elif tag == "pre":
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            if code := node.text().strip("\n").rstrip():
                self._blocks.append(Block("code", code))
            return False
        elif tag in ("ol", "ul"):
            start = node.attrs.sget("start", "1")
            numbered = tag == "ol" and start.isdecimal() and node.attrs.sget("type", "1") == "1"
            self._counters.append(int(start) if numbered else None)
        elif tag == "li" and self._counters and (number := self._counters[-1]) is not None:
            self._marker, self._counters[-1] = f"{number}. ", number + 1
        elif not self._in_cell and tag in _HEADINGS and not node.css_first("p, table"):
            if text := self._line(node):
                self._blocks.append(Block("heading", text, level=int(tag[1])))
            return False
        elif not self._in_cell and tag == "table":
            return not self._add_data_table(node)
        return True

    def _leave(self, tag: str) -> None:
        if tag in _BLOCK_TAGS:
            self._flush(tag)
        if tag in ("ol", "ul"):
            self._counters.pop()
        elif tag == "li":
            self._marker = ""

    def _flush(self, tag: str) -> None:
        text, links, is_bold = "".join(self._pieces), self._links, self._is_bold
        self._pieces, self._links, self._is_bold = [], [], True
        is_menu = len(links) > 2 and sum(links) > 0.85 * len(one_line(text))
        if links and one_line(text).lower() == "table of contents":  # atop each page of a filing
            return
        if text.strip() in ("", *BULLETS) or (
            is_menu and tag not in ("p", "li", "dd") and not self._in_cell
        ):
            return
        lines = "\n".join(map(one_line, (self._marker + text.strip()).split("\n")))
        parts = [one_line(part) for part in split_paragraphs(lines)]
        if is_bold and len(parts) == 1 and tag != "li" and not self._in_cell:
            self._blocks.append(bold_block(parts[0]))
        else:
            self._blocks += [Block("paragraph", part) for part in parts]
        self._marker = ""

    def _line(self, node: LexborNode) -> str:
        blocks = _Walker(self._budget, in_cell=True).read(node)
        return one_line(" ".join(block.text for block in blocks))

    def _add_data_table(self, table: LexborNode) -> bool:
        rows = data_rows(table, self._line, self._budget)
        if rows:
            for caption in (child for child in table.iter() if child.tag == "caption"):
                if text := self._line(caption):
                    self._blocks.append(Block("table_head", text))
            add_table(self._blocks, rows)
        return bool(rows)
