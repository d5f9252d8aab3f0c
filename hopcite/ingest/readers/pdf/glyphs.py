"""A page's characters, with their positions and type, straight from pdfium."""

import ctypes
import math
import re
import struct
from functools import lru_cache
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from hopcite.ingest.readers.pdf.lines import BREAK_HYPHEN
from hopcite.ingest.readers.pdf.spelling import UNKNOWN, is_right_to_left

_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
# The codes of ff, fi, ffi and ffl in TeX's fonts, which often come with no map to Unicode.
_TEX_LIGATURES = dict(zip("\x0b↵\x0c\x0e\x0f", "\ufb00\ufb00\ufb01\ufb03\ufb04", strict=True))
_TEX_LIGATURE = re.compile(f"[{''.join(_TEX_LIGATURES)}]")
_TEX_TEXT_FONT = re.compile(rb"(?i)(?:^|\+)cm(?:r|bx|ti|sl|ss)\d")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|[-,]bd")
_ITALIC = re.compile(rb"(?i)ital|obli|cmti|-it$")

Box = tuple[float, float, float, float]  # left, top, right, bottom, with y running up


def _unchecked(function: Any) -> Any:
    """The same C function without ctypes' checks of its arguments, which double its cost."""
    address = ctypes.cast(function, ctypes.c_void_p)
    bare = ctypes.cast(address, ctypes.PYFUNCTYPE(function.restype))
    bare.argtypes = None  # type: ignore[assignment]
    return bare


_four_floats = struct.Struct("4f").unpack_from
_get_box = _unchecked(raw.FPDFText_GetLooseCharBox)
_get_matrix = _unchecked(raw.FPDFText_GetMatrix)
_get_font_info = _unchecked(raw.FPDFText_GetFontInfo)
_get_font_size = _unchecked(raw.FPDFText_GetFontSize)
_get_font_weight = _unchecked(raw.FPDFText_GetFontWeight)


def upright(box: Box, turn: int) -> Box:
    """A box as seen by one who reads text that is turned `turn` quarters anticlockwise."""
    left, top, right, bottom = box
    for _ in range(turn):
        left, top, right, bottom = bottom, -left, top, -right
    return left, top, right, bottom


@lru_cache(maxsize=256)
def _style(font_name: bytes, weight: int) -> tuple[bool, bool]:
    italic = bool(_ITALIC.search(font_name))
    return bool(_BOLD.search(font_name)) or (weight == 700 and not italic), italic


class Glyphs:
    """An index into `text` is the number of a character."""

    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self.turn = 0  # of the character whose size was last asked for
        self._handle = text_page.raw
        self._floats = (ctypes.c_float * 6)()  # room for a box or a matrix
        self._out = ctypes.byref(self._floats)
        self._font_name = ctypes.create_string_buffer(128)
        self._font_room = ctypes.c_ulong(len(self._font_name))
        self.text = self._spelled(text_page)

    def box(self, index: int) -> Box:
        _get_box(self._handle, index, self._out)
        box = _four_floats(self._floats)
        return upright(box, self.turn) if self.turn else box

    def size(self, index: int) -> float:
        """The font size as printed. Also notes the direction of writing."""
        _get_matrix(self._handle, index, self._out)
        a, b, c, d = _four_floats(self._floats)
        self.turn = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
        size = abs(_get_font_size(self._handle, index)) * math.hypot(c, d)
        if size < 2:  # bitmap fonts state no true size
            _, top, _, bottom = self.box(index)
            size = max(top - bottom, 1)
        return int(size * 10 + 0.5) / 10

    def style(self, index: int) -> tuple[bool, bool]:
        """Whether it is bold, and whether italic."""
        return _style(self._font(index), _get_font_weight(self._handle, index))

    def is_added(self, index: int) -> bool:
        """Whether pdfium put this space in."""
        return bool(raw.FPDFText_IsGenerated(self._handle, index))

    def _font(self, index: int) -> bytes:
        found = _get_font_info(self._handle, index, self._font_name, self._font_room, None)
        return self._font_name.value if found else b""

    def _spelled(self, text_page: pdfium.PdfTextPage) -> str:
        text: str = text_page.get_text_range()
        count = text_page.count_chars()
        if len(text) != count:  # rare: offsets into the text are not character numbers
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            text = "".join(
                BREAK_HYPHEN if code in (0, 2) else chr(code) if 8 < code < 0x110000 else " "
                for code in codes
            )
        text = re.sub(BREAK_HYPHEN, self._hyphen, text)
        if any(code in text for code in _TEX_LIGATURES):
            text = _TEX_LIGATURE.sub(self._ligature, text)
        return _ALEF_LAM.sub(self._lam_first, text) if is_right_to_left(text) else text

    def _hyphen(self, mark: re.Match[str]) -> str:
        """pdfium marks a glyph that maps to no letter as it does a hyphen."""
        return mark[0] if raw.FPDFText_GetUnicode(self._handle, mark.start()) else UNKNOWN

    def _ligature(self, code: re.Match[str]) -> str:
        is_tex = _TEX_TEXT_FONT.search(self._font(code.start()))
        return _TEX_LIGATURES[code[0]] if is_tex else code[0]

    def _lam_first(self, pair: re.Match[str]) -> str:
        """pdfium spells the Arabic ligature lam-alef backwards; its letters share one box."""
        return pair[0][::-1] if self.box(pair.start()) == self.box(pair.end() - 1) else pair[0]
