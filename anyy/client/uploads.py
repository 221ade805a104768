"""Reading a file to attach."""

import base64
import os
from pathlib import Path

from anyy.conversation import limits
from anyy.conversation.errors import Invalid, TooLarge
from anyy.conversation.views import Attachment


def read_attachment(path: Path) -> Attachment:
    import mimetypes

    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(limits.ATTACHMENT_BYTES + 1)
    except OSError as error:
        raise Invalid(f"Cannot attach {path}: {error.strerror}.") from None
    if len(data) > limits.ATTACHMENT_BYTES:
        limit = limits.ATTACHMENT_BYTES // limits.MB
        raise TooLarge(f"{path} is over {limit} MB, the limit for an attachment. Attach a part.")
    media_type = mimetypes.guess_type(path.name)[0] or ""
    name = path.name.encode(errors="replace").decode()
    return {"name": name, "media_type": media_type, "data": base64.b64encode(data).decode()}
