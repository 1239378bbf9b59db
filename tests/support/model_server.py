"""A hosted model on the loopback address, which speaks both OpenAI's and Anthropic's protocol.

with ModelServer(lambda asked: {"summary": "Fine."}) as server:
    os.environ.update(server.environment("case_brief"))
"""

import json
import re
from dataclasses import dataclass

from tests.support.served import QuietHandler, Served


@dataclass
class Asked:
    model: str
    instructions: str
    data: str
    schema: dict
    body: dict
    headers: dict


def tokens(text):
    return re.findall(r"\w{1,6}|[^\w\s]", text)


def _events(text, anthropic):
    """An answer as a stream, a word at a time."""
    words = re.findall(r"\s*\S+", text)
    if not anthropic:
        deltas = [{"delta": {"role": "assistant", "content": word}} for word in words]
        for delta in [*deltas, {"delta": {}, "finish_reason": "stop"}]:
            yield f"data: {json.dumps({'choices': [{'index': 0, **delta}]})}\n\n"
        yield "data: [DONE]\n\n"
        return
    usage = {"input_tokens": 1, "output_tokens": len(words)}
    message = {"id": "reply", "role": "assistant", "model": "m", "content": [], "usage": usage}
    for kind, fields in [
        ("message_start", {"message": message}),
        ("content_block_start", {"content_block": {"type": "text", "text": ""}}),
        *(("content_block_delta", {"delta": {"type": "text_delta", "text": w}}) for w in words),
        ("content_block_stop", {}),
        ("message_delta", {"delta": {"stop_reason": "end_turn"}, "usage": usage}),
        ("message_stop", {}),
    ]:
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, 'index': 0, **fields})}\n\n"


class ModelServer(Served):
    """`answer(asked)` returns a dict to send as JSON, text to send as it is, or an HTTP status."""

    def __init__(self, answer, *, counts_tokens=True):
        super().__init__(_Handler)
        self.answer, self.counts_tokens = answer, counts_tokens
        self.asked = []

    def environment(self, *purposes, provider="openai"):
        """The settings that point these purposes here. Each model is named after its purpose."""
        url = f"{self.url}/v1" if provider == "openai" else self.url
        names = {f"KYC_{each.upper()}_MODEL": f"{provider}:{each}" for each in purposes}
        return {**names, **{f"{name}_URL": url for name in names}}


class _Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        if path == "/tokenize" and self.server.counts_tokens:
            self._send(200, {"tokens": [0] * len(tokens(body["content"]))})
        elif path == "/v1/messages/count_tokens":
            self._send(200, {"input_tokens": len(tokens(body["messages"][0]["content"]))})
        elif path in ("/v1/chat/completions", "/v1/messages"):
            self._answer(body, anthropic=path == "/v1/messages")
        else:
            self._send(404, {"error": {"message": "No such address."}})

    def _answer(self, body, anthropic):
        if anthropic:
            instructions, wanted = body["system"], body.get("output_config", {}).get("format")
        else:
            instructions = body["messages"][0]["content"]
            wanted = body.get("response_format", {}).get("json_schema")
        schema = wanted and wanted["schema"]
        data = body["messages"][-1]["content"]
        headers = {name.lower(): value for name, value in self.headers.items()}
        asked = Asked(body["model"], instructions, data, schema, body, headers)
        self.server.asked.append(asked)
        answer = self.server.answer(asked)
        if isinstance(answer, int):
            # Real servers do quote the prompt in their errors.
            self._send(answer, {"error": {"type": "error", "message": data}})
            return
        text = answer if isinstance(answer, str) else json.dumps(answer)
        if body.get("stream"):
            self._send(200, "".join(_events(text, anthropic)), "text/event-stream")
            return
        read, written = len(tokens(instructions + data)), len(tokens(text))
        if anthropic:
            reply = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": text}],
                "stop_reason": "end_turn",
                "usage": {"input_tokens": read, "output_tokens": written},
            }
        else:
            message = {"role": "assistant", "content": text}
            reply = {
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": read, "completion_tokens": written},
            }
        self._send(200, {"id": "reply", "model": body["model"], **reply})

    def _send(self, status, value, kind="application/json"):
        content = (value if isinstance(value, str) else json.dumps(value)).encode()
        try:
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            self.close_connection = True  # the test has killed the caller
