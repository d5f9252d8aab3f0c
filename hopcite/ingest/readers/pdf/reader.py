"""Opens a PDF and reads it, or says why it cannot be read."""

import threading
from itertools import islice

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import UnreadableError, install_hint
from hopcite.core.machine import has_ocr
from hopcite.ingest.readers.dates import find_date, printed_date
from hopcite.ingest.readers.limits import MAX_PAGES
from hopcite.ingest.readers.pdf import scans
from hopcite.ingest.readers.pdf.extraction import extract
from hopcite.ingest.readers.pdf.forms import draw_fields
from hopcite.ingest.readers.pdf.front import find_title
from hopcite.ingest.readers.pdf.furniture import drop_furniture
from hopcite.ingest.readers.pdf.headings import Outline, outline_key
from hopcite.ingest.readers.pdf.layout import Layout, body_style
from hopcite.ingest.readers.pdf.lines import Page, by_baseline
from hopcite.ingest.readers.pdf.spelling import resolve_hyphens

MAX_BOOKMARKS = 20_000

_PDFIUM_LOCK = threading.Lock()  # pdfium is not safe for threads, even on separate files
_OCR_HINT = install_hint("reading scans", "ocr")


def read_pdf(data: bytes) -> ParsedDocument:
    with _PDFIUM_LOCK, _open(data) as document:
        if len(document) > MAX_PAGES:
            raise UnreadableError(
                f"the PDF has {len(document):,} pages, over the limit of {MAX_PAGES:,}: split it"
            )
        pages, warnings = _read_pages(document)
        stated_title = document.get_metadata_value("Title")
        outline = Outline(_bookmarks(document), len(pages))
    body = body_style(pages)
    first = next(page for page in pages if page.lines)
    title = find_title(stated_title, [] if first.is_scanned else first.lines, body.size)
    date = printed_date([line.text for lines in (first.lines, *first.sideways) for line in lines])
    drop_furniture(pages, body.size)
    layout = Layout(body, outline)
    for page in pages:
        layout.add(page)
    resolve_hyphens(layout.blocks)
    # Not the file's creation date, which is often the day on which a copy was printed.
    date = date or find_date(layout.blocks)
    return ParsedDocument(layout.blocks, title, date, warnings=warnings)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            reason = "the PDF is locked with a password: save an unlocked copy"
        elif error.err_code == raw.FPDF_ERR_SECURITY:
            reason = "the PDF is locked by a certificate or rights management"
        elif b"%PDF-" not in data[:1024]:
            reason = "the file is not a PDF, despite its name"
        elif b"%%EOF" not in data[-1024:]:
            reason = "the PDF is truncated: its end is missing, so copy or download it again"
        else:
            reason = "the PDF is damaged, or has no pages"
        raise UnreadableError(reason) from error


def _read_pages(document: pdfium.PdfDocument) -> tuple[list[Page], list[str]]:
    pages, warnings = [], []
    unread_scans, previous = 0, None
    for number in range(1, len(document) + 1):
        try:
            source, page = _read_page(document, number)
        except pdfium.PdfiumError:
            warnings.append(f"page {number} is damaged and was not read")
            continue
        if scans.is_scan(source, page):
            if not has_ocr():
                unread_scans += 1
                fault = "has no readable text layer" if page.is_garbled else "is a scan"
                warnings.append(f"page {number} {fault} and was not read; {_OCR_HINT}")
            else:
                page = _with_scanned_text(page, scans.recognise(source, number))
                if not page.lines:
                    warnings.append(f"page {number} is a picture in which OCR found no text")
        if previous is not None:
            previous.close()  # only now, so that the fonts which the two pages share stay loaded
        previous = source
        pages.append(page)
    if any(page.lines for page in pages):
        return pages, warnings
    if unread_scans:
        is_garbled = any(page.is_garbled for page in pages)
        fault = "has no readable text layer" if is_garbled else "holds only scanned images"
        raise UnreadableError(f"the PDF {fault}; {_OCR_HINT}")
    if len(pages) < len(document):
        raise UnreadableError("the PDF is damaged: no page with text can be read")
    if warnings:
        raise UnreadableError("the PDF holds only images, in which OCR found no text")
    raise UnreadableError("the PDF has no text: its pages are blank")


def _read_page(document: pdfium.PdfDocument, number: int) -> tuple[pdfium.PdfPage, Page]:
    source = document[number - 1]
    if not draw_fields(source):
        return source, extract(source, number)
    source.close()
    source = document[number - 1]
    page = extract(source, number)
    page.lines = by_baseline(page.lines)  # each value beside its label
    return source, page


def _with_scanned_text(page: Page, scanned: Page) -> Page:
    """Real text over a background picture is kept, unless the picture holds much more."""
    real, seen = (sum(len(line.text) for line in each.lines) for each in (page, scanned))
    return scanned if seen > 1.5 * real else page


def _bookmarks(document: pdfium.PdfDocument) -> dict[tuple[int, str], int]:
    """The depth of each entry of the outline, by its page and words."""
    depths = {}
    for bookmark in islice(document.get_toc(), MAX_BOOKMARKS):
        destination = bookmark.get_dest()
        if destination and (index := destination.get_index()) is not None:
            depths[index + 1, outline_key(bookmark.get_title())] = bookmark.level
    return depths
