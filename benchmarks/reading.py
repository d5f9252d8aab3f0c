"""Compares the CPU time of reading PDFs with that of pypdfium2's plain text extraction.

python -m benchmarks.reading FOLDER
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import pypdfium2 as pdfium

from hopcite.ingest.readers.pdf.reader import read_pdf


def plain_text(data: bytes) -> list[str]:
    with pdfium.PdfDocument(data) as document:
        return [page.get_textpage().get_text_range() for page in document]


def cpu_seconds(read: Callable[[bytes], object], data: bytes) -> float:
    start = time.process_time()
    read(data)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pages, plain, ours = 0, 0.0, 0.0
    for path in sorted(parser.parse_args().folder.glob("*.pdf")):
        data = path.read_bytes()
        with pdfium.PdfDocument(data) as document:
            pages += len(document)
        plain += cpu_seconds(plain_text, data)
        ours += cpu_seconds(read_pdf, data)
    print(
        f"{pages:,} pages: pypdfium2 {plain:.1f} s, hopcite {ours:.1f} s, {ours / plain:.2f} times"
    )


if __name__ == "__main__":
    main()
