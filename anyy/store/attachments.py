"""Admitting a file as an attachment. Everything here blocks, so it runs in a thread."""

import io
import logging

from anyy.conversation import limits, tokens
from anyy.conversation.entries import Attachment
from anyy.conversation.errors import Invalid, TooLarge
from anyy.store.objects import Objects

IMAGE_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
}
PDF, PDF_SIGNATURE = "application/pdf", b"%PDF-"
MAX_PDF_PAGES = 2_000

logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def admit(name: str, media_type: str, data: bytes, objects: Objects) -> Attachment:
    """The content decides what it is, since providers refuse an image under the wrong type."""
    if len(data) > limits.ATTACHMENT_BYTES:
        raise TooLarge(
            f"{name} is {len(data) / limits.MB:.1f} MB, and an attachment may be "
            f"{limits.ATTACHMENT_BYTES // limits.MB} MB. Attach a smaller file."
        )
    if image_type := image_type_of(data):
        return Attachment(name, image_type, objects.put(data), len(data), tokens.IMAGE_TOKENS)
    if data.startswith(PDF_SIGNATURE):
        return _admit_pdf(name, data, objects)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Invalid(
            f"{name} is not UTF-8 text, a PDF, or a PNG, JPEG, GIF or WebP image. "
            "Save it as one of those."
        )
    if not media_type.startswith("text/"):
        media_type = "text/plain"
    stored = objects.put(data)
    return Attachment(name, media_type, stored, len(data), tokens.estimate(text), stored)


def image_type_of(data: bytes) -> str | None:
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "image/webp"
    return next((kind for start, kind in IMAGE_SIGNATURES.items() if data.startswith(start)), None)


def _admit_pdf(name: str, data: bytes, objects: Objects) -> Attachment:
    """Every model can read a PDF's text. A scan, which has none, is sent as the file itself."""
    pages = pdf_pages(name, data)
    text = "\n\n".join(pages).strip().encode(errors="replace")
    if not text:
        return Attachment(name, PDF, objects.put(data), len(data), len(pages) * tokens.IMAGE_TOKENS)
    size = tokens.estimate(text.decode())
    return Attachment(name, PDF, objects.put(data), len(data), size, objects.put(text))


def pdf_pages(name: str, data: bytes) -> list[str]:
    import pypdf

    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        if len(pages) <= MAX_PDF_PAGES:
            return [page.extract_text() for page in pages]
    except Exception as error:  # pypdf raises all kinds for a damaged file
        raise Invalid(f"Cannot read {name} as a PDF ({error}). Export it again.") from None
    raise TooLarge(f"{name} has more than {MAX_PDF_PAGES:,} pages. Attach a part of it.")
