"""Read a PDF."""

import pypdfium2 as pdfium

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.errors import UnreadableError


def read_pdf(data: bytes) -> ParsedDocument:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        raise UnreadableError(f"the PDF cannot be opened: {error}") from error
    with document:
        texts = [page.get_textpage().get_text_range() for page in document]
    return ParsedDocument(
        [
            Block("paragraph", " ".join(text.replace("\ufffe", "-").split()), page=number)
            for number, text in enumerate(texts, 1)
            if text.strip()
        ]
    )
