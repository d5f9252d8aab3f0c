"""E-mail messages, each attachment a document of its own; and pages saved in their format."""

import codecs
import email
import email.policy
import mimetypes
import re
from collections import Counter
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from email.utils import parsedate_tz
from typing import cast

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.dates import parse_date
from hopcite.ingest.readers.decoding import decode, encoding_of, normalise_line_ends, one_line
from hopcite.ingest.readers.html import parse_html
from hopcite.ingest.readers.limits import MAX_ATTACHMENTS, MAX_MAIL_NESTING, check_nesting
from hopcite.ingest.readers.text import parse_text

ReadAttachment = Callable[[str, bytes], Iterator[ParsedDocument]]

_SHOWN_HEADERS = ("Subject", "From", "To", "Cc", "Date")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def parse_mail(data: bytes, read_attachment: ReadAttachment, depth: int) -> list[ParsedDocument]:
    """The message, and then its attachments. `depth` counts the messages around this one."""
    check_nesting(depth, MAX_MAIL_NESTING)
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = decode(data).encode()  # saved by an editor
    message = email.message_from_bytes(data.lstrip(), policy=email.policy.default)
    if message.get_content_type() in _ENCRYPTED:
        raise UnreadableError("it is locked: the message is encrypted")
    document = _headers(message, data)
    attached: list[ParsedDocument] = []
    names: Counter[str] = Counter()
    for part in _parts(message):
        if _is_body(part):
            parse = parse_html if part.get_content_subtype() == "html" else parse_text
            document.blocks += parse(_text(part)).blocks
            continue
        if names.total() == MAX_ATTACHMENTS:
            document.warnings.append(f"attachments past the limit of {MAX_ATTACHMENTS} went unread")
            break
        name = _file_name(part)
        names[name] += 1
        record = name if names[name] == 1 else f"{name} ({names[name]})"
        try:
            found = list(read_attachment(name, _content(part)))
        except UnreadableError as error:
            document.warnings.append(f"attachment {record!r} was not read: {error}")
            continue
        for inner in found:
            inner.record, inner.source = f"{record}/{inner.record}".rstrip("/"), ""
            inner.date = inner.date or document.date
            inner.warnings = [f"attachment {record!r}: {warning}" for warning in inner.warnings]
        attached += found
    if any(part.defects for part in message.walk() if part.get_content_maintype() == "multipart"):
        document.warnings.append("the message is cut off or malformed, so its end may be missing")
    return [document, *attached]


def parse_web_archive(data: bytes) -> ParsedDocument:
    """A page that a browser saved as a single file. Its first HTML part is the page itself."""
    for part in email.message_from_bytes(data, policy=email.policy.default).walk():
        if part.get_content_type() == "text/html":
            return parse_html(_text(part))
    raise UnreadableError("it holds no web page")


def _headers(message: EmailMessage, data: bytes) -> ParsedDocument:
    # Read as plain text: the library drops addresses after Outlook's ";", and misreads dates.
    values = dict.fromkeys(_SHOWN_HEADERS, "")
    for name, raw in message.raw_items():
        if values.get(name.title()) == "":
            if not raw.isascii():
                raw = raw.encode("ascii", "surrogateescape").decode(encoding_of(data), "replace")
            values[name.title()] = one_line(message.policy.header_fetch_parse("Subject", raw))
    subject, sent = values["Subject"], values["Date"]
    parts = parsedate_tz(sent)
    date = parse_date(sent) or (parts and parse_date("-".join(map(str, parts[:3]))))
    blocks = [Block("paragraph", f"{name}: {value}") for name, value in values.items() if value]
    document = ParsedDocument(blocks, subject, date or None)
    if sender := message.get("From"):
        document.metadata["from"] = ", ".join(one.addr_spec for one in sender.addresses)
    return document


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """The bodies and attachments: one of each set of alternatives, no logos or signatures."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        is_logo = part.get_content_maintype() == "image" and part.get("Content-ID")
        if (
            not (is_logo and not part.is_attachment())
            and "signature" not in part.get_content_type()
        ):
            yield part
        return
    children = [list(_parts(cast(EmailMessage, child))) for child in part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        # The last is the richest: HTML keeps the tables that plain text flattens.
        bodies = [[p for p in child if _is_body(p) and _text(p).strip()] for child in children]
        yield from next(filter(None, reversed(bodies)), [])
        children = [[p for p in child if not _is_body(p)] for child in children]
    for child in children:
        yield from child


def _is_body(part: EmailMessage) -> bool:
    if part.get_content_maintype() == "multipart":  # its boundary is missing
        return True
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not part.is_attachment() and not part.get_filename()


def _file_name(part: EmailMessage) -> str:
    name = one_line(part.get_filename("")).replace("\\", "/").rpartition("/")[2] or "attachment"
    if part.get_content_type() == "message/rfc822":
        return name if name.lower().endswith(".eml") else f"{name}.eml"
    return (
        name if "." in name else name + (mimetypes.guess_extension(part.get_content_type()) or "")
    )


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():  # an attached message
        policy = email.policy.default.clone(refold_source="none")
        return cast(EmailMessage, part.get_payload(0)).as_bytes(policy=policy)
    return cast(bytes, part.get_payload(decode=True))


def _text(part: EmailMessage) -> str:
    charset = part.get_content_charset("us-ascii")
    try:
        # Mail programs say Latin-1 and mean its Windows superset.
        text = _content(part).decode("cp1252" if charset == "iso-8859-1" else charset)
    except (LookupError, UnicodeError):  # the header is missing or wrong
        text = decode(_content(part))
    text = normalise_line_ends(text)
    if str(part.get_param("format")).lower() == "flowed":  # a space at a line's end wraps it
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        return re.sub(r"(?<!^--) \n(?![>\n])", space, text, flags=re.MULTILINE)
    return text
