"""A model server on loopback that gives scripted replies and keeps the requests.

It speaks the Messages API (Claude Code), the Responses API (Codex), Gemini's, and Chat Completions (dsh).
"""

import json
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple


class Call(NamedTuple):
    """A reply that calls a tool. Text for `given` makes it one of Codex's free-form tools."""

    tool: str
    given: dict | str


class Refusal(NamedTuple):
    """An HTTP error in place of a reply."""

    status: int


class Request(NamedTuple):
    path: str
    body: dict

    @property
    def text(self):
        """Every string in the request."""
        return "\n".join(_strings(self.body))


class ScriptedModel(ThreadingHTTPServer):
    """Each request takes the next of `replies`: text, a Call, a Refusal, or a function from the Request to one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [], []
        self.otherwise = "All right."

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if self.replies else self.otherwise
        return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path, data = self.path.partition("?")[0], self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not (dialect := next((events for end, events in _DIALECTS.items() if path.endswith(end)), None)):
            return self._send(404, "application/json", "{}")
        reply = self.server.reply_to(Request(path, json.loads(data)))
        if isinstance(reply, Refusal):
            error = {"type": "error", "error": {"type": "api_error", "code": reply.status, "message": "Refused."}}
            return self._send(reply.status, "application/json", json.dumps(error))
        return self._send(200, "text/event-stream", "".join(map(_event, dialect(reply, uuid.uuid4().hex))))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        """The requests are kept, so a log would add nothing."""


def _event(data):
    if isinstance(data, str):
        return f"data: {data}\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _messages(reply, key):
    usage = {"input_tokens": 10, "output_tokens": 10}
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.given)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(reply, key):
    if not isinstance(reply, Call):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content}
    elif isinstance(reply.given, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{key}", "name": reply.tool, "input": reply.given}
    else:
        arguments = json.dumps(reply.given)
        item = {"type": "function_call", "call_id": f"call_{key}", "name": reply.tool, "arguments": arguments}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    yield {"type": "response.created", "response": {"id": f"resp_{key}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{key}", "usage": usage}}


def _gemini(reply, key):
    part = {"functionCall": {"name": reply.tool, "args": reply.given}} if isinstance(reply, Call) else {"text": reply}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"responseId": key, "candidates": [candidate], "usageMetadata": usage}


def _completions(reply, key):
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.given)}
        call = {"index": 0, "id": f"call_{key}", "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, stop = {"content": reply}, "stop"
    usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
    yield {"id": key, "choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
    yield {"id": key, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}
    yield "[DONE]"


_DIALECTS = {
    "/messages": _messages,
    "/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/chat/completions": _completions,
}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
