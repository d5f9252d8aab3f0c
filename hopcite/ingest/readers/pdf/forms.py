"""The values typed into a PDF form, which are no part of its pages' text."""

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_SIGNATURE = (raw.FPDF_OBJECT_DICTIONARY, raw.FPDF_OBJECT_REFERENCE)  # kinds of value


def draw_fields(page: pdfium.PdfPage) -> bool:
    """Draws the page's fields onto it, in memory, if it has any. Load it again to see them."""
    if page.pdf.get_formtype() == raw.FORMTYPE_NONE:
        return False
    if not any(_is_field(page, index) for index in range(raw.FPDFPage_GetAnnotCount(page))):
        return False
    return bool(raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS)


def _is_field(page: pdfium.PdfPage, index: int) -> bool:
    annotation = raw.FPDFPage_GetAnnot(page, index)
    kind, value = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_GetValueType(annotation, b"V")
    raw.FPDFPage_CloseAnnot(annotation)
    return kind == raw.FPDF_ANNOT_WIDGET and value not in _SIGNATURE
