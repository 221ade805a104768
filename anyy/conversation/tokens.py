"""Token counts without a tokenizer."""

IMAGE_TOKENS = 1_600
UNKNOWN_WINDOW = 32_768


def estimate(text: str) -> int:
    """A quarter of a token for an ASCII character, a little over one for a CJK character."""
    extra_bytes = 0 if text.isascii() else len(text.encode()) - len(text)
    return (len(text) + 3) // 4 + extra_bytes * 2 // 5


def fitting_length(text: str, tokens: int) -> int:
    """How many of the text's first characters come to at most that many tokens."""
    length = min(len(text), tokens * 4)
    while (size := estimate(text[:length])) > tokens:
        length = length * tokens // size
    return length


def cut_middle(text: str, tokens: int) -> str:
    if estimate(text) <= tokens:
        return text
    start = fitting_length(text, tokens // 2)
    end = len(text) - fitting_length(text[: -tokens * 2 - 1 : -1], tokens // 2)
    return f"{text[:start]}\n[… {end - start:,} characters left out …]\n{text[end:]}"


def too_long(what: str, tokens: int, model: str, window: int) -> str:
    return (
        f"{what} is about {tokens:,} tokens, but {model} takes {window:,}. Send less, choose a "
        "model with a larger window, or correct the provider's `context_window`."
    )
