"""PDFs and images that a tool comes across."""

from anyy.store import attachments
from anyy.store.attachments import PDF_SIGNATURE
from anyy.tools.context import ToolContext
from anyy.tools.tool import Output


def is_media(start: bytes) -> bool:
    return start.startswith(PDF_SIGNATURE) or attachments.image_type_of(start) is not None


async def present(context: ToolContext, name: str, data: bytes) -> Output:
    """A PDF's text, or else the image or scan itself for the model to look at."""
    if data.startswith(PDF_SIGNATURE):
        pages = await context.parse(lambda: attachments.pdf_pages(name, data))
        if any(map(str.strip, pages)):
            return Output("\n".join(f"[Page {n}]\n{text}" for n, text in enumerate(pages, 1)))
    file = await context.in_thread(lambda: attachments.admit(name, "", data, context.store.objects))
    return Output(f"{name} ({file.media_type}, {file.size:,} bytes)", attachments=(file,))
