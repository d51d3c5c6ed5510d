"""PDF, Word and HTML files in a sync, and the dates that notes give themselves."""

import hashlib
import io
import zipfile
from base64 import b64encode

import pytest

from quoth.engine.sources.note_dates import stated_date
from quoth.sources import conversion
from quoth.types.errors import InvalidInput
from tests.client.test_folders import make
from tests.support import outside

PAGE = """<!doctype html><script>track("<b>")</script><nav>Home</nav>
<form><header><h1>Kitchen</h1></header>
<p>The café shuts at <b>five</b> &amp; opens at nine.</p>
</form>"""


def pdf(*pages, trailer=b""):
    font = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = b" ".join(b"%d 0 R" % (3 + 2 * n) for n in range(len(pages)))
    parts = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(pages)),
    ]
    for text in pages:
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources%b/Contents %d 0 R>>"
        drawn = b"BT /F 12 Tf 72 500 Td (%b) Tj ET" % text.encode()
        parts.append(page % (font, len(parts) + 2))
        parts.append(b"<</Length %d>>\nstream\n%b\nendstream" % (len(drawn), drawn))
    body, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(parts) + 1)
    for number, part in enumerate(parts, start=1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, part)
    end = b"trailer\n<</Size %d/Root 1 0 R%b>>\nstartxref\n%d\n%%%%EOF\n"
    return body + table + end % (len(parts) + 1, trailer, len(body))


def docx(text, padding=0):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        xml = f'<w:document xmlns:w="{space}">{body}</w:document>'
        archive.writestr("word/document.xml", xml + " " * padding)
    return file.getvalue()


RULES = pdf("Refunds take two weeks.", "", "Bikes go in the shed.")
LOCK = b"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>>" % (
    b"a" * 64,
    b"b" * 64,
)


@pytest.fixture
def docs(tmp_path):
    if not conversion.is_installed():
        outside.missing("the documents extra is not installed")
    files = {"rules.pdf": RULES, "tape.docx": docx("Backups go to tape."), "cafe.html": PAGE}
    return make(tmp_path / "docs", files | {"~$tape.docx": b"\0"})


@pytest.fixture
def sync(quoth, docs, user):
    return lambda **how: quoth("sync", str(docs), "--user-id", user, **how)


@pytest.fixture
def recall(rest, user):
    return lambda query: rest.post("/recall", json={"query": query, "user_id": user}).json()


@pytest.fixture
def rest(server, key):
    with server.client(key) as client:
        yield client


def test_documents_are_read_and_a_pdf_is_cited_by_its_page(sync, recall, docs):
    assert "rules.pdf: Pages with no text, which may be scans: 2." in sync()
    found = recall("bikes")
    (hit,) = found["hits"]
    assert "docs/rules.pdf, page 3" in found["context"]
    assert hit["document"]["page"] == found["citations"][0]["document"]["page"] == 3
    assert hit["document"]["content_hash"] == hashlib.sha256(RULES).hexdigest()
    assert (
        recall("café")["hits"][0]["text"] == "# Kitchen\n\nThe café shuts at five & opens at nine."
    )
    assert recall("backups")["hits"][0]["document"]["start_line"] == 0
    assert "3 unchanged" in sync()

    make(
        docs,
        {
            "rules.pdf": pdf(
                "<private>The code is", "heron</private>", "New.", "Bikes go in the shed."
            )
        },
    )
    sync()
    (moved,) = recall("bikes")["hits"]
    assert (moved["record_id"], moved["document"]["page"]) == (hit["record_id"], 4)
    assert not recall("heron")["hits"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("rules.pdf", lambda: pdf("", ""), "If it is a scan"),
        ("rules.pdf", lambda: pdf("Secret.", trailer=LOCK), "needs a password"),
        ("rules.pdf", lambda: RULES.replace(b"shed.) Tj", b"\xff" * 9), "Page 3 had text"),
        ("rules.pdf", lambda: RULES[:-200], "damaged"),
        ("cafe.html", lambda: "<div>" * 600 + "Deep", "nested too deeply"),
        ("tape.docx", lambda: docx("Tape.")[:-30], "damaged"),
        ("tape.docx", lambda: docx("Tape.", padding=20 * 1024**2), "unpacks to too much"),
    ],
)
def test_a_file_that_cannot_be_read_says_why_and_keeps_its_text(
    sync, recall, docs, name, content, cause
):
    sync()
    make(docs, {name: content()})
    assert cause in sync(status=3).partition(f"Not read: {name}")[2]
    assert recall("bikes")["hits"]
    assert recall("backups")["hits"]


def test_without_the_extra_they_are_named_and_what_was_stored_stays(
    sync, recall, docs, monkeypatch
):
    sync()
    monkeypatch.setattr(conversion, "is_installed", lambda: False)
    make(docs, {"new.html": "<p>Herons</p>"})
    said = sync()
    assert "ok, with 5 sections in 4 files" in said
    assert "Passed over rules.pdf, tape.docx." in said
    assert '".[documents]"' in said
    make(docs, {"rules.pdf": pdf("Changed.")})
    assert "Not read: rules.pdf: Reading it needs the documents extra" in sync(status=3)
    assert recall("bikes")["hits"]
    assert recall("herons")["hits"][0]["text"] == "Herons"


def test_a_page_that_was_stored_raw_is_not_kept_so(sync, recall, rest, user):
    listed = [{"path": "cafe.html", "content_hash": hashlib.sha256(PAGE.encode()).hexdigest()}]
    begun = rest.post("/syncs", json={"name": "docs", "user_id": user, "files": listed}).json()
    raw = [{"path": "cafe.html", "content": b64encode(PAGE.encode()).decode()}]
    rest.post(f"/syncs/{begun['id']}/files", json={"files": raw})
    rest.post(f"/syncs/{begun['id']}/finish", json={})
    assert "<p>" in recall("café")["hits"][0]["text"]
    sync()
    assert ["<p>" in hit["text"] for hit in recall("café")["hits"]] == [False]


def test_a_page_keeps_its_code_as_written_and_drops_a_pictures_bytes():
    code = "go(**a, b**) \\[1] ![c](d)"
    page = f'<p>A <img alt="cat" src="data:image/png;base64,AAAA"></p><pre>{code}</pre>'
    found = conversion.convert(conversion.HTML, page.encode())
    assert found.text == f"A cat\n\n```\n{code}\n```"


def test_a_note_is_dated_by_itself_before_its_file(quoth, recall, tmp_path, user):
    notes = {
        "roofer.md": "---\r\ndate: 2023-08-01\r\n---\r\nThe roofer came.",
        "journal/2024-03-12.md": "The heron came.",
        "2099-01-01.md": "The comet will come.",
    }
    quoth("sync", str(make(tmp_path / "notes", notes)), "--user-id", user)
    days = [recall(word)["hits"][0]["occurred_at"][:10] for word in ("roofer", "heron", "comet")]
    assert days[:2] == ["2023-08-01", "2024-03-12"]
    assert "2024-03-12" < days[2] < "2099"


@pytest.mark.parametrize(
    ("path", "top", "date"),
    [
        ("2020-01-01.md", '---\ntitle: A\nDate: "2024-03-12" # Why\n---', "2024-03-12T00:00:00"),
        ("a.md", "---\ndate: 2024-03-12 09:30:00 -0800\n---", "2024-03-12T09:30:00-08:00"),
        (
            "a.md",
            "---\ndate created: Tuesday, March 12th 2024, 9:30 am\n---",
            "2024-03-12T00:00:00",
        ),
        ("a.md", "+++\ndate = 2024-03-12\n+++", "2024-03-12T00:00:00"),
        ("2024_03_12.md", "---\ndate: {{date}}\ncreated: 2025-01-01\n---", "2024-03-12T00:00:00"),
        *(
            (path, "", "2024-03-12T00:00:00")
            for path in (
                "202403120930 Idea.md",
                "2024/03/12.md",
                "Call 12.03.2024.md",
                "12 Mar 2024.txt",
            )
        ),
        *(
            (path, "", None)
            for path in ("03-04-2024.md", "2024-13-45.md", "a20240312f.md", "v1.2.md")
        ),
        ("a.md", "Text\ndate: 2024-03-12", None),
    ],
)
def test_the_ways_that_a_note_gives_its_date(path, top, date):
    found = stated_date(path, top.split("\n"))
    assert (found and found.isoformat()) == date


def test_a_file_that_takes_too_long_is_given_up_and_the_next_is_read(docs, monkeypatch):
    with monkeypatch.context() as hurried:
        hurried.setattr(conversion, "PATIENCE_SECONDS", 0)
        with pytest.raises(InvalidInput, match="within 0 seconds"):
            conversion.convert(conversion.PDF, RULES)
    assert "Bikes" in conversion.convert(conversion.PDF, RULES).text
