"""How large a value from the sandbox would be as text."""

from typing import Any


def size_of(value: Any, enough: int) -> int:
    """A lower bound in characters, which stops counting past `enough`. It blocks.

    A list that holds one string many times is small in memory, so writing it out is no way to tell.
    """
    size, uncounted = 0, [value]
    while uncounted and size <= enough:
        match item := uncounted.pop():
            case str() | bytes():
                size += len(item)
            case dict():
                uncounted += (list(item), list(item.values()))
            case list() | tuple() | set() | frozenset():
                size += len(item)
                uncounted += item
            case int():
                size += item.bit_length() // 4
            case _ if hasattr(item, "attributes"):  # an instance of the code's own class
                uncounted.append(item.attributes)
            case _:
                size += len(str(item))
    return size
