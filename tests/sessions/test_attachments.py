import base64
import hashlib
import io

import pytest
from PIL import Image

from anyy.client.wire import Call
from anyy.conversation import limits
from anyy.conversation.errors import Conflict, Invalid, NotFound, TooLarge


def upload(name, data, media_type="application/octet-stream"):
    return {"name": name, "media_type": media_type, "data": base64.b64encode(data).decode()}


def picture(kind):
    Image.new("RGB", (4, 4)).save(file := io.BytesIO(), kind)
    return file.getvalue()


def pdf_with_text(text):
    content = f"BT /F1 12 Tf 20 20 Td ({text}) Tj ET"
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 50]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{body}{table}trailer\n<</Root 1 0 R/Size 5>>\nstartxref\n{len(body)}\n%%EOF".encode()


def test_an_attachment_is_stored_by_hash_before_it_is_acknowledged(anyy, busy, model):
    data = "\ufeffGrüße".encode()
    busy.submit("", attachments=[upload("note.txt", data)])
    content_hash = hashlib.sha256(data).hexdigest()
    assert (anyy.paths.objects / content_hash[:2] / content_hash).read_bytes() == data

    (returned,) = busy.rpc("queue.clear")["inputs"]
    busy.submit("read this", attachments=returned["attachments"])
    busy.call.reply("ok")
    assert (
        model.next().said[-1] == 'read this\n\n<attachment name="note.txt">\nGrüße\n</attachment>'
    )


def test_each_kind_reaches_the_model_in_a_form_that_it_can_read(session, model):
    files = [
        upload("misnamed.png", picture("JPEG"), "image/png"),
        upload("report.pdf", pdf_with_text("Sales rose")),
        upload("scan.pdf", picture("PDF")),
    ]
    session.submit("look", attachments=files)
    text, image, scan = model.next().messages[-1]["content"]
    assert "Sales rose" in text["text"]
    assert image["image_url"]["url"].startswith("data:image/jpeg;base64,")
    assert scan["file"]["filename"] == "scan.pdf"


@pytest.mark.parametrize(
    ("files", "error", "words"),
    [
        ([upload("a.zip", b"PK\x03\x04\0\0")], Invalid, "a.zip is not UTF-8 text"),
        ([upload("a.pdf", b"%PDF-1.4 broken")], Invalid, "Cannot read a.pdf"),
        ([{"name": "a", "data": "?"}], Invalid, "base64"),
        ([{"name": "a"}], Invalid, "`data` or `hash`"),
        ([{"name": "a", "hash": "../state.db"}], NotFound, "hash"),
        ([{"name": "a", "hash": "0" * 64}], NotFound, "Attach it again"),
        ([upload("a", b"a")] * 21, TooLarge, "20 attachments"),
    ],
)
def test_a_bad_attachment_is_refused_with_the_cause(session, files, error, words):
    with pytest.raises(error, match=words):
        session.submit("look", attachments=files)
    assert session.entries() == []


def test_an_oversized_attachment_is_refused(session):
    with pytest.raises(TooLarge, match="20 MB"):
        session.submit("look", attachments=[upload("a", b"a" * (limits.ATTACHMENT_BYTES + 1))])


def test_a_refused_input_leaves_no_file_behind(anyy, busy):
    with pytest.raises(Invalid):
        busy.submit("two", attachments=[upload("good", b"text"), upload("bad", b"\0")])
    with pytest.raises(Conflict):
        busy.rpc("queue.update", submission_id=busy.first, attachments=[upload("late", b"more")])
    assert list(anyy.paths.objects.glob("*/*")) == []


def test_the_window_is_read_afresh_and_never_refuses_a_repeated_key(anyy, busy):
    long = "word " * 6_000
    anyy.configure(provider="context_window = 4096")
    with pytest.raises(TooLarge, match="4,096"):
        busy.submit(long, key="k")
    anyy.configure(provider="context_window = 100000")
    accepted = busy.submit(long, key="k")
    anyy.configure(provider="context_window = 4096")
    assert busy.submit(long, key="k") == accepted


def test_a_client_that_asks_for_much_at_once_gets_it_all(anyy, busy):
    image = picture("PNG") + bytes(5 * limits.MB)
    busy.submit("look", attachments=[upload("large.png", image)])
    request = Call("object.get", {"hash": hashlib.sha256(image).hexdigest()})
    pending = [anyy.client.begin(request) for _ in range(8)]
    assert all(base64.b64decode(anyy.client.result(each)["data"]) == image for each in pending)
