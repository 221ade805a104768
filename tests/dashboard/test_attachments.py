import base64
import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" onload="localStorage.ran = 1"/>'
HTML = b"<script>localStorage.ran = 1</script>"
HAND_OVER = """(box, [how, name]) => {
    const files = new DataTransfer();
    files.items.add(new File([`text of ${name}`], name, { type: "text/plain" }));
    const options = { bubbles: true, cancelable: true, dataTransfer: files, clipboardData: files };
    box.dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, options));
}"""


def test_files_come_by_drop_paste_or_picker(tab, session, model):
    model.echo()
    picture = io.BytesIO()
    Image.new("RGB", (30, 20), "teal").save(picture, "PNG")
    tab.log.evaluate(HAND_OVER, ["drop", "dropped.txt"])
    tab.box.evaluate(HAND_OVER, ["paste", "pasted.txt"])
    tab.box.evaluate(HAND_OVER, ["paste", "unwanted.txt"])
    tab.button("Remove unwanted.txt").click()
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Attach files").click()
    chooser.value.set_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": picture.getvalue()}
    )
    expect(tab.box).to_be_focused()
    tab.button("Send").click()

    expect(tab.log.get_by_alt_text("a.png")).to_have_js_property("naturalWidth", 30)
    names = [file["name"] for file in session.entries()[0]["attachments"]]
    assert names == ["dropped.txt", "pasted.txt", "a.png"]


def test_html_and_svg_files_are_only_downloaded(tab, session):
    files = {"page.html": ("text/html", HTML), "drawing.svg": ("image/svg+xml", SVG)}
    attachments = [
        {"name": name, "media_type": media_type, "data": base64.b64encode(data).decode()}
        for name, (media_type, data) in files.items()
    ]
    session.submit("look", attachments=attachments)
    for name, (_, data) in files.items():
        with tab.page.expect_download() as download:
            tab.log.get_by_title(name).click()
        assert download.value.suggested_filename == name
        assert Path(download.value.path()).read_bytes() == data
        with tab.page.expect_download():
            tab.page.evaluate("(address) => location = address", download.value.url)
    assert tab.page.evaluate("localStorage.ran") is None
