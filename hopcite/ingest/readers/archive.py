"""The zipped XML that Office, OpenDocument and EPUB files are made of."""

import datetime
import io
import posixpath
import zipfile
from functools import lru_cache
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.dates import parse_date
from hopcite.ingest.readers.limits import MAX_EXPANDED_BYTES, MEGABYTE, check_nesting
from hopcite.ingest.readers.titles import usable_title

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # starts the old Office formats, and encrypted new ones
LOCKED = "it is locked with a password; save a copy without one"

# When the blank files of Office, python-docx and python-pptx were made.
_TEMPLATE_TIMES = (
    *("2006-08-16T00:00", "2006-09-16T00:00", "2015-06-05T18:1"),
    *("2013-12-23T23:15", "2013-01-27T09:14"),
)
# A file saved longer than this after it was made may be this year's report in last year's file.
_DRAFTING_TIME = datetime.timedelta(days=60)


class Link(NamedTuple):
    kind: str  # the last word of the relationship's type, such as "styles"
    target: str


class Archive:
    def __init__(self, data: bytes) -> None:
        if is_encrypted(data):
            raise UnreadableError(LOCKED)
        if data.startswith(COMPOUND_FILE):
            raise UnreadableError("it is in an Office 97-2003 format; save it in the current one")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._members = {
            member.filename.replace("\\", "/").lower(): member for member in self._zip.infolist()
        }
        self._expanded = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def open(self, name: str) -> IO[bytes]:
        """A member's bytes. zipfile never yields more than the size that is checked here."""
        if name not in self:
            raise UnreadableError(f"it is damaged: its part {name!r} is missing")
        member = self._members[name.lower()]
        if member.flag_bits & 1:
            raise UnreadableError(LOCKED)
        self._expanded += member.file_size
        if self._expanded > MAX_EXPANDED_BYTES:
            limit = MAX_EXPANDED_BYTES // MEGABYTE
            raise UnreadableError(f"it unpacks to more than the limit of {limit} MB")
        return self._zip.open(member)

    def xml(self, name: str) -> Element:
        """A member's tree, without namespaces, which differ between versions of one format."""
        root = ElementTree.parse(self.open(name)).getroot()
        level, depth = [root], 0
        while level:
            check_nesting(depth := depth + 1)
            for element in level:
                element.tag = local_name(element.tag)
                if element.keys():
                    element.attrib = {local_name(key): value for key, value in element.items()}
            level = [child for element in level for child in element]
        return root

    def links(self, name: str = "") -> dict[str, Link]:
        """The parts that an Office part refers to, by id; with no name, those of the whole file."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        return {
            link.attrib["Id"]: Link(
                link.attrib["Type"].rpartition("/")[2], resolve(name, link.attrib["Target"])
            )
            for link in (self.xml(listing) if listing in self else ())
            if link.get("TargetMode") != "External"
        }

    def main_part(self) -> str:
        for link in self.links().values():
            if link.kind == "officeDocument":
                return link.target
        raise UnreadableError("it is an archive, but not the Office file that its name says")

    def linked(self, name: str, kind: str) -> Element:
        """The part of this kind that `name` refers to; an empty element if there is none."""
        for link in self.links(name).values():
            if link.kind == kind and link.target in self:
                return self.xml(link.target)
        return Element(kind)

    def properties(self) -> tuple[str, datetime.date | None]:
        """The title and creation date, unless they are those of a template or an earlier file."""
        root = self.xml("meta.xml") if "meta.xml" in self else self.linked("", "core-properties")
        created = root.findtext(".//created") or root.findtext(".//creation-date") or ""
        saved = parse_date(root.findtext(".//modified") or root.findtext(".//date") or "")
        is_real = created > "1990" and not created.startswith(_TEMPLATE_TIMES)
        date = parse_date(created) if is_real else None
        if date and saved and saved - date > _DRAFTING_TIME:
            date = None
        return usable_title(root.findtext(".//title", "")), date


def is_encrypted(data: bytes) -> bool:
    return data.startswith(COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in data


def resolve(base: str, target: str) -> str:
    path = posixpath.join(posixpath.dirname(base), unquote(target))
    return posixpath.normpath(path).lstrip("/")


@lru_cache(maxsize=4096)
def local_name(name: str) -> str:
    """A name without its namespace. References to other parts keep an "r:" before theirs."""
    namespace, _, local = name.rpartition("}")
    is_reference = "officeDocument" in namespace and namespace.endswith("relationships")
    return f"r:{local}" if is_reference else local


def attribute(element: Element | None, path: str, name: str = "val") -> str:
    """An attribute of the first element at `path`, or ""."""
    found = None if element is None else element.find(path)
    return "" if found is None else found.get(name, "")


def is_on(element: Element | None, path: str) -> bool:
    """Whether a switch such as <b/> is present and not turned off."""
    found = None if element is None else element.find(path)
    return found is not None and found.get("val") not in ("0", "false", "off")
