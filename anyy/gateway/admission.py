"""Checking an input, and putting its attachments on disk, before its session sees it."""

import asyncio
import base64
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from anyy.actors import requests
from anyy.conversation import limits
from anyy.conversation.entries import Attachment, object_hashes
from anyy.conversation.errors import AnyyError, Invalid, TooLarge
from anyy.conversation.tokens import estimate, too_long
from anyy.gateway.methods import Gateway
from anyy.store import attachments, deletion
from anyy.store.objects import Objects

FITS_ANY_WINDOW = 500  # tokens


class Upload(requests.Parameters, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=255)]
    media_type: Annotated[str, Meta(max_length=255)] = ""
    data: str | None = None
    hash: str | None = None
    size: int | None = None  # ignored, so that a returned attachment can be sent back as it is


async def admit(
    gateway: Gateway, session_id: str, text: str, uploads: Sequence[Upload]
) -> tuple[Attachment, ...]:
    _check_size(text, uploads)
    tokens = estimate(text)
    if not uploads and tokens <= FITS_ANY_WINDOW:
        return ()
    objects, files = gateway.services.store.objects, []
    gateway.admitting[session_id] += 1
    try:
        session = await gateway.engine.ask(requests.Get(session_id))
        for upload in uploads:
            files.append(await asyncio.to_thread(_store, upload, objects))
        _check_fit(gateway, session["model"], tokens + sum(file.tokens for file in files))
    except AnyyError:
        await _discard(gateway, tuple(files))
        raise
    finally:
        gateway.admitting[session_id] -= 1
        if not gateway.admitting[session_id]:
            del gateway.admitting[session_id]
    return tuple(files)


async def deliver(
    gateway: Gateway, request: requests.SessionRequest, files: tuple[Attachment, ...]
) -> Any:
    """The session's reply, or a future for it. A refused input leaves no file behind."""
    reply = gateway.engine.ask(request)
    try:
        return await reply if files else reply
    except AnyyError:
        await _discard(gateway, files)
        raise


async def _discard(gateway: Gateway, files: tuple[Attachment, ...]) -> None:
    store = gateway.services.store
    if files:
        await store.maintain(
            lambda db: deletion.remove_unused(db, store.objects, object_hashes(files))
        )


def _check_size(text: str, uploads: Sequence[Upload]) -> None:
    if len(text) > limits.INPUT_CHARACTERS:
        raise TooLarge(
            f"The message has {len(text):,} characters, and the limit is "
            f"{limits.INPUT_CHARACTERS:,}. Send a part, or name a file for the agent to read."
        )
    if len(uploads) > limits.ATTACHMENTS_PER_INPUT:
        raise TooLarge(f"A message takes {limits.ATTACHMENTS_PER_INPUT} attachments. Send fewer.")


def _store(upload: Upload, objects: Objects) -> Attachment:
    if upload.data is not None:
        try:
            data = base64.b64decode("".join(upload.data.split()), validate=True)
        except ValueError:
            raise Invalid(f"The `data` of {upload.name} is not base64.") from None
    elif upload.hash:
        data = objects.get(upload.hash)
    else:
        raise Invalid(f"The attachment {upload.name} needs `data` or `hash`.")
    return attachments.admit(upload.name, upload.media_type, data, objects)


def _check_fit(gateway: Gateway, model: str, tokens: int) -> None:
    """If the window is not known at once, the turn makes this check instead."""
    gateway.services.profile.current_settings()
    models = gateway.services.models
    route = models.route(model, None)
    if (window := models.known_window(route)) and tokens > window:
        raise TooLarge(too_long("This input", tokens, route[0], window))
