"""From the SDK's shapes to anyy's."""

import base64
import re
from typing import TYPE_CHECKING

import orjson

from anyy.conversation import limits
from anyy.conversation.entries import Attachment
from anyy.conversation.errors import AnyyError
from anyy.conversation.prompt import ToolSpec, digest
from anyy.store import attachments
from anyy.tools.context import ToolContext
from anyy.tools.tool import NAME_LENGTH, Output

if TYPE_CHECKING:
    from mcp import types

DESCRIPTION_CHARACTERS = 4_000


def tool_name(server: str, name: str) -> str:
    """`SERVER_TOOL`, in the characters and the length that every provider takes."""
    whole = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{name}")
    if len(whole) > NAME_LENGTH:
        return f"{whole[: NAME_LENGTH - 7]}_{digest(whole)[:6]}"
    return whole


def spec_of(server: str, listed: "types.Tool") -> ToolSpec:
    description = (listed.description or listed.title or "")[:DESCRIPTION_CHARACTERS]
    parameters = {"type": "object", "properties": {}} | listed.input_schema
    parameters.pop("$schema", None)
    return ToolSpec(tool_name(server, listed.name), description, parameters)


async def output_of(result: "types.CallToolResult", context: ToolContext) -> Output:
    texts: list[str] = []
    images: list[Attachment] = []
    for block in result.content:
        if block.type == "text":
            texts.append(block.text)
        elif block.type == "resource_link":
            texts.append(f"{block.name}: {block.uri}")
        elif block.type == "resource":
            resource = block.resource
            texts.append(getattr(resource, "text", f"[binary resource {resource.uri}, left out]"))
        elif block.type == "image" and (image := await _stored(block.data, len(images), context)):
            images.append(image)
        else:
            texts.append(f"[{block.mime_type} content, left out]")
    if not texts and result.structured_content is not None:
        texts.append(orjson.dumps(result.structured_content).decode())
    return Output("\n".join(texts) or "Done.", result.is_error, attachments=tuple(images))


async def _stored(encoded: str, earlier: int, context: ToolContext) -> Attachment | None:
    def store() -> Attachment | None:
        data = base64.b64decode(encoded)
        if earlier < limits.ATTACHMENTS_PER_INPUT and attachments.image_type_of(data):
            return attachments.admit(f"image-{earlier + 1}", "", data, context.store.objects)
        return None

    try:
        return await context.in_thread(store)
    except (AnyyError, ValueError):
        return None
