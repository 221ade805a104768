"""Replies in each wire API, as lists of events."""

import json

SIGNATURE = "c2lnbmVk"


def sse(events, named=True):
    return b"".join(
        (b"event: %b\n" % event["type"].encode() if named and "type" in event else b"")
        + b"data: %b\n\n" % (b"[DONE]" if event == DONE else json.dumps(event).encode())
        for event in events
    )


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


DONE = {"done": True}


def chunk(reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def chat(text="", thinking="", calls=(), cut=False):
    """Each call is an id, a name and arguments. All three APIs report 100 in, 60 cached, 7 out."""
    events = [chunk(reasoning_content=piece) for piece in halves(thinking)]
    events += [chunk(content=piece) for piece in halves(text)]
    for index, (call_id, name, arguments) in enumerate(calls):
        opening = {"index": index, "id": call_id, "function": {"name": name, "arguments": ""}}
        events.append(chunk(tool_calls=[opening]))
        for piece in halves(json.dumps(arguments)):
            events.append(chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}]))
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 7,
        "prompt_tokens_details": {"cached_tokens": 60},
    }
    reason = "length" if cut else "tool_calls" if calls else "stop"
    return [*events, chunk(reason), {"choices": [], "usage": usage}, DONE]


def responses(text="", thinking="", calls=(), cut=False):
    events = [{"type": "response.created", "response": {"status": "in_progress"}}]

    def add(item, delta_type, streamed):
        events.append({"type": "response.output_item.added", "item": {"type": item["type"]}})
        events.extend({"type": delta_type, "delta": piece} for piece in halves(streamed))
        events.append({"type": "response.output_item.done", "item": item})

    if thinking:
        summary = [{"type": "summary_text", "text": thinking}]
        item = {"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": SIGNATURE}
        add(item, "response.reasoning_summary_text.delta", thinking)
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "id": "msg", "role": "assistant", "status": "completed"}
        phase = {"phase": "commentary" if calls else "final_answer"} if thinking else {}
        add({**item, "content": content, **phase}, "response.output_text.delta", text)
    for call_id, name, arguments in calls:
        item = {"type": "function_call", "id": "fc", "call_id": call_id, "name": name}
        arguments = json.dumps(arguments)
        add({**item, "arguments": arguments}, "response.function_call_arguments.delta", arguments)
    status = "incomplete" if cut else "completed"
    response = {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "usage": {
            "input_tokens": 100,
            "output_tokens": 7,
            "input_tokens_details": {"cached_tokens": 60},
        },
    }
    return [*events, {"type": f"response.{status}", "response": response}]


def anthropic(text="", thinking="", calls=(), cut=False, reason=None):
    usage = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 1}
    events = [{"type": "message_start", "message": {"usage": usage}}, {"type": "ping"}]

    def add(block, deltas):
        index = sum(event["type"] == "content_block_start" for event in events)
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.extend({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        events.append({"type": "content_block_stop", "index": index})

    if thinking:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in halves(thinking)]
        signature = {"type": "signature_delta", "signature": SIGNATURE}
        add({"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature])
        add({"type": "redacted_thinking", "data": "aGlkZGVu"}, [])
    if text:
        add({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in halves(text)])
    for call_id, name, arguments in calls:
        pieces = halves(json.dumps(arguments))
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        add({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas)
    delta = {
        "stop_reason": reason or ("max_tokens" if cut else "tool_use" if calls else "end_turn")
    }
    ending = {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 7}}
    return [*events, ending, {"type": "message_stop"}]


BY_API = {"openai-chat": chat, "openai-responses": responses, "anthropic": anthropic}
BY_PATH = {"completions": chat, "responses": responses, "messages": anthropic}


def events_for(call, *arguments, **reply):
    return BY_PATH[call.path.partition("?")[0].rpartition("/")[2]](*arguments, **reply)


def send(call, events):
    call.raw(sse(events)).end()
    return call


def answer(call, text="ok", **reply):
    """Reply in whichever API the call came in."""
    return send(call, events_for(call, text, **reply))


def exchange(session, text="hi", reply="ok", **more):
    """One whole turn. Returns the model call."""
    submission = session.submit(text)
    call = answer(session.harness.model.next(), reply, **more)
    result = session.wait(submission)
    assert result["outcome"] == "completed", result["error"]
    return call


def point(anyy, *names, settings="", table=""):
    """Aim these providers at the scripted server. An API's name makes a provider of it."""
    tables = [
        f'[providers.{name}]\nbase_url = "{anyy.model.url}"\n{table}\n'
        + (f'api = "{name}"\n' if name in BY_API else "")
        for name in names
    ]
    anyy.configure(settings + "\n" + "".join(tables))
