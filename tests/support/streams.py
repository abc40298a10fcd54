"""A whole reply as the stream in which each provider would send it."""

import json
import struct
import zlib

SSE = "text/event-stream"


def as_stream(path, reply):
    """The content type and body for a request to this path."""
    if "converse-stream" in path:
        return "application/vnd.amazon.eventstream", b"".join(frame(*e) for e in _converse(reply))
    if "streamGenerateContent" in path:
        return SSE, _events([reply])
    if path.endswith("/responses"):
        return SSE, _events(_responses(reply))
    if path.endswith("/chat/completions"):
        return SSE, _events(_chat(reply)) + b"data: [DONE]\n\n"
    return SSE, _events(_anthropic(reply))


def _events(events):
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ).encode()


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(reply):
    (choice,) = reply["choices"]
    deltas = [{"role": "assistant"}]
    for name in ("reasoning_content", "content"):
        deltas += [{name: half} for half in _halves(choice["message"].get(name) or "") if half]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        first, second = _halves(call["function"]["arguments"])
        opening = call | {"function": call["function"] | {"arguments": first}}
        rest = {"function": {"arguments": second}}
        deltas += [{"tool_calls": [piece | {"index": index}]} for piece in (opening, rest)]
    return [
        *({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas),
        {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        {"choices": [], "usage": reply["usage"], "model": reply["model"]},
    ]


def _anthropic(reply):
    events = [{"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(reply["content"]):
        start = block | {"input": {}} if "input" in block else block
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        for half in _halves(json.dumps(block["input"])) if "input" in block else ():
            delta = {"type": "input_json_delta", "partial_json": half}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    end = {"delta": {"stop_reason": reply["stop_reason"]}, "usage": reply["usage"]}
    return [*events, {"type": "message_delta", **end}, {"type": "message_stop"}]


def _responses(reply):
    begun = reply | {"status": "in_progress", "output": [], "usage": None}
    events = [{"type": "response.created", "response": begun}]
    for index, item in enumerate(reply["output"]):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        empty = item | {"content": []} if item["type"] == "message" else item
        events.append({"type": "response.output_item.added", "item": empty, **place})
        for part in item.get("content", ()):
            events.append({"type": "response.output_text.delta", "delta": part["text"], **place})
        events.append({"type": "response.output_item.done", "item": item, **place})
    events.append({"type": f"response.{reply['status']}", "response": reply})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _converse(reply):
    yield "messageStart", {"role": "assistant"}
    for index, block in enumerate(reply["output"]["message"]["content"]):
        place, deltas = {"contentBlockIndex": index}, [block]
        if call := dict(block.get("toolUse", {})):
            deltas = [{"toolUse": {"input": json.dumps(call.pop("input"))}}]
            yield "contentBlockStart", {"start": {"toolUse": call}, **place}
        elif thought := block.get("reasoningContent", {}).get("reasoningText"):
            deltas = [{"reasoningContent": {name: part}} for name, part in thought.items()]
        yield from (("contentBlockDelta", {"delta": delta, **place}) for delta in deltas)
        yield "contentBlockStop", place
    yield "messageStop", {"stopReason": reply["stopReason"]}
    yield "metadata", {"usage": reply["usage"], "metrics": {"latencyMs": 1}}


def frame(kind, event, sort="event"):
    """One message of Amazon's event stream encoding."""
    fields = {f":{sort}-type": kind, ":content-type": "application/json", ":message-type": sort}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    payload = json.dumps(event).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))
