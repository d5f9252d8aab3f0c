"""EPUB books: their chapters in reading order."""

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.archive import Archive, attribute, resolve
from hopcite.ingest.readers.dates import parse_date
from hopcite.ingest.readers.decoding import decode
from hopcite.ingest.readers.html import parse_html
from hopcite.ingest.readers.titles import usable_title

_ENCRYPTION = "META-INF/encryption.xml"


def parse_epub(data: bytes) -> ParsedDocument:
    archive = Archive(data)
    name = attribute(archive.xml("META-INF/container.xml"), ".//rootfile", "full-path")
    package = archive.xml(name)
    files = {item.get("id"): resolve(name, item.attrib["href"]) for item in package.iter("item")}
    chapters = [files[entry.get("idref")] for entry in package.iterfind("spine/itemref")]
    if _ENCRYPTION in archive:  # it may list nothing but fonts
        encrypted = archive.xml(_ENCRYPTION).iter("CipherReference")
        if {resolve("", entry.get("URI", "")) for entry in encrypted}.intersection(chapters):
            raise UnreadableError("it is locked with DRM")
    title, date = (package.findtext(f"metadata//{tag}", "") for tag in ("title", "date"))
    document = ParsedDocument([], usable_title(title), parse_date(date))
    for chapter in dict.fromkeys(chapters):
        if chapter in archive:
            document.blocks += parse_html(decode(archive.open(chapter).read())).blocks
        else:
            document.warnings.append(f"its chapter {chapter!r} is missing")
    return document
