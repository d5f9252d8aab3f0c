import socket

import pytest

from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.pdf import reader
from hopcite.ingest.readers.pdf.reader import read_pdf
from tests.support.pdfs import PROSE, Sheet, in_any_script, picture_page, scanned


def good(**encryption):
    sheet = Sheet()
    if encryption:
        sheet.set_encryption(**encryption)
    sheet.prose(100)
    return sheet.data()


def image_only(degrees=0):
    sheet = Sheet()
    picture_page(sheet, scanned(good(), degrees))
    return sheet.data()


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(reader, "has_ocr", lambda: False)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: good(owner_password="a", user_password="b"), "locked with a password"),
        (lambda: good()[:400], "truncated"),
        (lambda: b"<html>Not found</html>", "not a PDF"),
        (lambda: b"%PDF-1.4\nnothing\n%%EOF", "damaged"),
        (lambda: Sheet().data(), "pages are blank"),
        (lambda: in_any_script([[*"\ue001\ue002\ue003" * 20]]), r"no readable text.*\[ocr\]"),
        (image_only, r"only scanned images.*\[ocr\]"),
    ],
)
def test_each_failure_has_its_own_reason(make, reason, without_ocr):
    with pytest.raises(UnreadableError, match=reason):
        read_pdf(make())


def test_a_copy_protected_file_is_read():
    assert read_pdf(good(owner_password="a", permissions=0)).blocks[0].text == PROSE


def test_too_many_pages_are_refused(monkeypatch):
    monkeypatch.setattr(reader, "MAX_PAGES", 1)
    sheet = Sheet()
    sheet.add_page()
    with pytest.raises(UnreadableError, match="2 pages, over the limit of 1"):
        read_pdf(sheet.data())


def test_without_ocr_scans_are_listed_page_by_page(without_ocr):
    sheet = Sheet()
    sheet.prose(100)
    sheet.add_page()  # blank, which is no loss
    for stamp in ("", "Received 4 March"):
        sheet.add_page()
        picture_page(sheet, scanned(good()))
        sheet.put(72, 400, stamp)
    parsed = read_pdf(sheet.data())
    assert parsed.blocks[0].text == PROSE
    assert [warning[:16] for warning in parsed.warnings] == ["page 3 is a scan", "page 4 is a scan"]
    assert all("[ocr]" in warning for warning in parsed.warnings)


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_ocr_reads_a_scan_offline_and_in_silence(degrees, monkeypatch, capfd):
    if not reader.has_ocr():
        pytest.skip("needs the ocr extra")
    monkeypatch.setattr(reader.scans, "LONG_SIDE_PIXELS", 1100)  # for speed
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("went online"))
    parsed = read_pdf(image_only(degrees))
    assert [block.text for block in parsed.blocks] == [PROSE]
    assert not parsed.warnings
    assert capfd.readouterr() == ("", "")
