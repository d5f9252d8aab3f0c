"""Builds small PDFs whose every word stands where the test puts it."""

import pypdfium2 as pdfium
from fpdf import FPDF

PROSE = (
    "The harbour authority met on a wet morning and agreed that the northern pier should be "
    "rebuilt before the winter, since the older timbers had begun to give way under the cranes."
)


class Sheet(FPDF):
    """A letter page, in points."""

    def __init__(self):
        super().__init__(unit="pt", format="letter")
        self.set_auto_page_break(False)
        self.add_page()

    def put(self, x, y, text, size=10, style=""):
        self.set_font("helvetica", style, size)
        self.text(x, y, text)

    def lines(self, x, y, lines, size=10, style=""):
        for index, line in enumerate(lines):
            self.put(x, y + 1.2 * size * index, line, size, style)

    def prose(self, y, text=PROSE):
        self.set_font("helvetica", "", 10)
        self.set_xy(69, y)
        self.multi_cell(440, 12, text, align="L")

    def rows(self, y, rows, style=""):
        """A label on the left; the other cells flush right in their columns."""
        for index, (label, *cells) in enumerate(rows):
            self.put(72, y + 14 * index, label, style=style)
            for column, cell in enumerate(cells):
                right = 320 + 70 * column
                self.put(right - self.get_string_width(cell), y + 14 * index, cell, style=style)

    def data(self):
        return bytes(self.output())


def scanned(data, degrees=0):
    """The first page as a picture."""
    with pdfium.PdfDocument(data) as document:
        return document[0].render(scale=2).to_pil().rotate(degrees, expand=True)


def picture_page(sheet, image):
    sheet.image(image, 0, 0, sheet.w, sheet.h, keep_aspect_ratio=True)


def in_any_script(lines):
    """A page of lines, each a list of glyphs from left to right. No font for the script is needed:
    the glyphs are Latin ones that the file maps to the given text."""
    glyphs = sorted({glyph for line in lines for glyph in line} - {" "})
    codes = {glyph: 65 + index for index, glyph in enumerate(glyphs)} | {" ": 32}
    pairs = " ".join(f"<{code:02x}> <{g.encode('utf-16-be').hex()}>" for g, code in codes.items())
    mapping = f"begincmap {len(codes)} beginbfchar {pairs} endbfchar endcmap"
    content = " ".join(
        f"BT /F 10 Tf 72 {600 - 40 * row} Td <{bytes(codes[g] for g in line).hex()}> Tj ET"
        for row, line in enumerate(lines)
    )
    return by_hand(content, font="/ToUnicode 6 0 R", more=[stream(mapping)])


def stream(text, entries=""):
    return f"<</Length {len(text)}{entries}>>stream\n{text}\nendstream"


def by_hand(content, catalog="", page="", font="", more=()):
    """One page that draws `content` in the font /F. The objects of `more` count from 6."""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 5 0 R"
        f"/Resources<</Font<</F 4 0 R>>>>{page}>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/Helvetica{font}>>",
        stream(content),
        *more,
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
