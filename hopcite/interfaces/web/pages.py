"""Draws the page of a PDF on which a quote stands."""

import base64
import io
import sys
import threading
from collections.abc import Iterator

import pypdfium2 as pdfium

from hopcite.core.errors import HopciteError
from hopcite.core.reports import Excerpt
from hopcite.core.types import Model
from hopcite.interfaces.web.locating import locate

LONG_SIDE_PIXELS = 1800

_pdfium_in_use = threading.Lock()  # pdfium is not thread-safe, even across documents


class Box(Model):
    """In shares of the picture's width and height, from its top left corner."""

    left: float
    top: float
    width: float
    height: float


class PageView(Model):
    page: int
    pages: int
    image: str  # a data: URL
    boxes: list[Box]  # empty if the quote is not in the page's text


def draw_page(excerpt: Excerpt, number: int) -> PageView:
    with _pdfium_in_use:
        try:
            with pdfium.PdfDocument(excerpt.path) as document:
                pages, page = len(document), document[number - 1]
                bitmap = page.render(scale=LONG_SIDE_PIXELS / max(page.get_size()))
                boxes = list(_boxes(page, bitmap, excerpt)) if number == excerpt.page else []
                picture = bitmap.to_pil().copy()
                bitmap.close()
        except (pdfium.PdfiumError, OSError, IndexError):
            raise HopciteError(f"Page {number} of {excerpt.source} cannot be drawn.") from None
    png = io.BytesIO()
    picture.save(png, "PNG", compress_level=3)
    image = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return PageView(page=number, pages=pages, image=image, boxes=boxes)


def _boxes(page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap, excerpt: Excerpt) -> Iterator[Box]:
    text, to_pixels = page.get_textpage(), bitmap.get_posconv(page).to_bitmap
    codes = (pdfium.raw.FPDFText_GetUnicode(text, at) for at in range(text.count_chars()))
    characters = [chr(min(code, sys.maxunicode)) for code in codes]
    for run in locate(characters, excerpt.quote, excerpt.before, excerpt.after):
        for index in range(text.count_rects(run.start, len(run))):
            left, bottom, right, top = text.get_rect(index)
            (x0, y0), (x1, y1) = to_pixels(left, top), to_pixels(right, bottom)
            yield Box(
                left=min(x0, x1) / bitmap.width,
                top=min(y0, y1) / bitmap.height,
                width=abs(x1 - x0) / bitmap.width,
                height=abs(y1 - y0) / bitmap.height,
            )
    text.close()
