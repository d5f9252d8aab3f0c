"""Reads pages that are pictures of text, with the models that come inside rapidocr."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.pdf.lines import Cell, Line, Page, by_baseline

MAX_STAMP_CHARS = 200  # a scan may carry this much real text: a page number, a court's stamp
MIN_OUTLINES = 200  # so many shapes on a page without text are probably letters
LONG_SIDE_PIXELS = 2000  # rapidocr scales anything larger down


def is_scan(source: pdfium.PdfPage, page: Page) -> bool:
    if page.is_garbled:
        return True
    chars = sum(len(line.text) for line in page.lines)
    if chars > MAX_STAMP_CHARS:
        return False
    width, height = source.get_size()
    covered, shapes = 0.0, 0
    for item in source.get_objects():
        shapes += item.type == raw.FPDF_PAGEOBJ_PATH
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            while item.container:  # bounds inside a form are not the page's
                item = item.container
            left, bottom, right, top = item.get_bounds()
            covered += (right - left) * (top - bottom)
    if chars:
        return bool(covered > 0.6 * width * height)
    return bool(covered > 0.02 * width * height) or shapes > MIN_OUTLINES


def recognise(source: pdfium.PdfPage, number: int) -> Page:
    import numpy as np

    scale = LONG_SIDE_PIXELS / max(source.get_size())
    image = source.render(scale=scale).to_numpy()
    found = _engine()(image)
    if found.txts and _lies_on_its_side(found.boxes):
        turned = [_engine()(np.ascontiguousarray(np.rot90(image, turn))) for turn in (1, 3)]
        found = max(turned, key=_legibility)
    elif found.txts and _legibility(found) < 0.9 * len(found.boxes):
        found = max(found, _engine()(np.ascontiguousarray(image[::-1, ::-1])), key=_legibility)
    pieces = [
        _piece(text.strip(), box / scale)
        for text, box in zip(found.txts or (), found.boxes if found.txts else (), strict=True)
        if text.strip()
    ]
    if pieces:
        # The heights of boxes vary too much to tell sizes of type apart.
        size = sorted(piece.size for piece in pieces)[len(pieces) // 2]
        for piece in pieces:
            middle = (piece.top + piece.bottom) / 2
            piece.size, piece.top, piece.bottom = size, middle - size / 2, middle + size / 2
    return Page(number, source.get_height(), by_baseline(pieces), [], is_scanned=True)


def _piece(text: str, corners: Any) -> Line:
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    height = float(corners[3][1] - corners[0][1])
    padding = min(height, right - left) / 5  # boxes are drawn wide of their text
    left, right = left + padding, right - padding
    return Line([Cell(text, left, right)], left, right, top, bottom, max(0.75 * height, 1))


def _lies_on_its_side(boxes: Any) -> bool:
    width, height = (boxes.max(axis=1) - boxes.min(axis=1)).sum(axis=0)
    return bool(height > width)


def _legibility(found: Any) -> float:
    return float(sum(found.scores or ()))


@cache
def _engine() -> Any:
    importlib.import_module("hopcite.models.runtime")  # first, to turn its telemetry off
    import rapidocr

    models = Path(rapidocr.__file__).parent / "models"
    params: dict[str, Any] = {"Global.log_level": "critical", "Global.use_cls": False}
    for stage in ("Det", "Rec"):
        # With no path given, rapidocr would download a model that it finds missing.
        path = next(models.glob(f"*_{stage.lower()}_*.onnx"), None)
        if path is None:
            raise UnreadableError("rapidocr is installed without its models: install it again")
        params[f"{stage}.model_path"] = str(path)
    return rapidocr.RapidOCR(params=params)
