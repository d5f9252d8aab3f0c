import datetime
from email.message import EmailMessage

import pytest

from tests.support.reading import read_all, read_one, texts


def message(subject="Café plan", body="See the files."):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = subject, "Ann Lee <ann@example.com>"
    mail["Date"] = "Fri, 15 Mar 2024 23:30:00 -0800"
    mail.set_content(body)
    return mail


def attach(mail, name, content):
    mail.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)


def test_headers_and_one_of_the_alternatives():
    mail = message()
    mail.add_alternative("<table><tr><th>Shop<th>Q1<tr><td>A<td>1</table>", subtype="html")
    document = read_one("a.eml", bytes(mail))
    assert (document.title, document.date) == ("Café plan", datetime.date(2024, 3, 15))
    assert document.metadata == {"from": "ann@example.com"}
    assert texts(document)[-2:] == ["Shop | Q1", "Shop: A | Q1: 1"]
    assert "See the files." not in texts(document)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_message_saved_without_a_charset(encoding):
    saved = "Subject: Café\r\nDate: 2024-03-15\r\n\r\nShe lives in Tromsø, by the café.\r\n"
    document = read_one("a.eml", saved.encode(encoding))
    assert texts(document)[-1] == "She lives in Tromsø, by the café."
    assert (document.title, document.date) == ("Café", datetime.date(2024, 3, 15))


def test_attachments_are_documents_and_bad_ones_are_named():
    inner = message("Earlier")
    attach(inner, "n.txt", b"Inner note.")
    mail = message()
    attach(mail, "../s.CSV", b"Shop,Q1\nA,1")
    attach(mail, "s.CSV", b"Shop,Q1\nB,2")
    attach(mail, "broken.docx", b"PK\x03\x04 cut")
    attach(mail, "tool.exe", b"MZ")
    mail.add_attachment(inner)
    documents = read_all("a.eml", bytes(mail))
    assert {document.record: texts(document)[-1] for document in documents} == {
        "": "See the files.",
        "s.CSV": "Shop: A | Q1: 1",
        "s.CSV (2)": "Shop: B | Q1: 2",
        "attachment.eml": "See the files.",
        "attachment.eml/n.txt": "Inner note.",
    }
    assert {document.date for document in documents} == {datetime.date(2024, 3, 15)}
    damaged, unknown = documents[0].warnings
    assert "'broken.docx' was not read: it is damaged" in damaged
    assert "no reader for .exe" in unknown


def test_nesting_is_limited():
    mail = message()
    for _ in range(12):
        outer = message()
        outer.add_attachment(mail)
        mail = outer
    documents = read_all("a.eml", bytes(mail))
    assert len(documents) == 11
    assert "nested deeper" in documents[-1].warnings[0]


def test_a_cut_off_message_says_so():
    mail = message()
    attach(mail, "n.txt", b"words " * 100)
    assert "cut off" in read_all("a.eml", bytes(mail)[:-200])[0].warnings[-1]


def test_recipients_parted_by_semicolons_are_all_kept():
    to = 'To: "Lee, Ann" <ann@example.com>; Bob <bob@example.com>'
    assert to in texts(read_one("a.eml", f"{to}\n\nHello."))


def test_flowed_text_is_unwrapped():
    saved = "Content-Type: text/plain; format=flowed; delsp=yes\n\nIt cost five mil \nlion."
    assert texts(read_one("a.eml", saved)) == ["It cost five million."]
