"""Check a request against the official SDKs' types, and the rules that types cannot say."""

import collections.abc
import types
import typing
from functools import cache
from typing import get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

from tests.support.model import check_history


def check_request(call):
    if call.path.endswith("/messages"):
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params

        _check_messages(call.body["messages"])
    elif call.path.endswith("/responses"):
        from openai.types.responses.response_create_params import (
            ResponseCreateParamsStreaming as Params,
        )

        _check_items(call.body["input"])
    else:
        from openai.types.chat.completion_create_params import (
            CompletionCreateParamsStreaming as Params,
        )

        check_history(call.messages)
    problem = mismatch(call.body, Params, "body")
    assert problem is None, problem


def mismatch(value, kind, path):
    """Unlike pydantic, this refuses unknown keys and looks inside every Iterable."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return mismatch(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        problems = [mismatch(value, member, path) for member in arguments]
        return None if None in problems else max(problems, key=lambda text: text.count("."))
    if origin is typing.Literal:
        return None if value in arguments else f"{path} cannot be {value!r}"
    if is_typeddict(kind):
        return _fields_mismatch(value, kind, path)
    if origin is dict:
        return None if isinstance(value, dict) else f"{path} is no object"
    if origin in (list, collections.abc.Iterable) or "Sequence" in str(origin):
        if not isinstance(value, list):
            return f"{path} is no array"
        problems = (mismatch(item, arguments[0], f"{path}.{n}") for n, item in enumerate(value))
        return next(filter(None, problems), None)
    return None if kind is object or type(value) is kind else f"{path} is no {kind}"


@cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)


def _fields_mismatch(value, kind, path):
    if not isinstance(value, dict):
        return f"{path} is no object"
    fields = _fields(kind)
    required = {name for name, each in fields.items() if get_origin(each) is typing.Required}
    if wrong := (value.keys() - fields.keys()) | (required - value.keys()):
        return f"{path} has or lacks {wrong}"
    problems = (mismatch(item, fields[key], f"{path}.{key}") for key, item in value.items())
    return next(filter(None, problems), None)


def _check_messages(messages):
    assert [each["role"] for each in messages] == (["user", "assistant"] * 99)[: len(messages)]
    assert messages[-1]["role"] == "user"
    open_calls = []
    for message in messages:
        blocks = message["content"]
        assert blocks and all(each["text"].strip() for each in blocks if each["type"] == "text")
        answered = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
        assert sorted(answered) == sorted(open_calls)
        assert all(each["type"] == "tool_result" for each in blocks[: len(answered)])
        open_calls = [each["id"] for each in blocks if each["type"] == "tool_use"]


def _check_items(items):
    open_calls = set()
    for item in items:
        if item["type"] == "function_call":
            open_calls.add(item["call_id"])
        elif item["type"] == "function_call_output":
            open_calls.remove(item["call_id"])
        elif item.get("role") == "user":
            assert not open_calls and item["content"]
    assert not open_calls and items[-1]["type"] != "reasoning"
