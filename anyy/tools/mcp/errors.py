from anyy.conversation.errors import Failed


class Lost(Failed):
    """The connection is of no more use."""


class Forgotten(Lost):
    """The server restarted and refused the call unread, so it is safe to send again."""
