"""Stand-ins for the providers: HTTP servers on loopback and child processes, shaped after the providers' SDKs.

Each is given a script of scenes, such as "answer" or "refusal", and plays them in order. The last one repeats.
"""

import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from adapters.models import ModelSettings, open_model

KEY = "sk-private-key"
PROMPT = "private prompt, ünïcödé"
ANSWER = '{"ok": true}'
ECHO = f"{KEY} {PROMPT}"
SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


def completion(content=ANSWER, finish="stop", refusal=None, prompt_tokens=11):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 7}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


def message(text=ANSWER, stop="end_turn"):
    content = [{"type": "thinking", "thinking": "hm", "signature": "s"}, {"type": "text", "text": text}]
    usage = {"input_tokens": 8, "cache_read_input_tokens": 3, "cache_creation_input_tokens": None, "output_tokens": 7}
    return 200, {"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": usage}


def chat(content=ANSWER, reason="stop"):
    said = {"role": "assistant", "content": content}
    return 200, {"message": said, "done": True, "done_reason": reason, "prompt_eval_count": 11, "eval_count": 7}


def error(status, kind, said=""):
    return status, {"type": "error", "error": {"type": kind, "message": f"{said} {ECHO}"}}


OPENAI = {
    "answer": completion(),
    "refusal": completion(None, refusal=ECHO),
    "cut_off": completion(ECHO, "length"),
    "empty": completion(""),
    "bad_key": error(401, "invalid_request_error", "Incorrect API key provided:"),
    "billing": error(429, "insufficient_quota"),
    "overflow": error(400, "exceed_context_size_error"),
    "overloaded": error(503, "server_error"),
}
ANTHROPIC = {
    "answer": message(),
    "refusal": message(ECHO, "refusal"),
    "cut_off": message(ECHO, "max_tokens"),
    "empty": message(""),
    "bad_key": error(401, "authentication_error"),
    "billing": error(402, "billing_error"),
    "overflow": error(400, "invalid_request_error", "prompt is too long"),
    "overloaded": error(529, "overloaded_error"),
}
OLLAMA = {
    "answer": chat(),
    "cut_off": chat(ECHO, "length"),
    "empty": chat(""),
    "bad_key": (401, {"error": "unauthorized"}),
    "billing": (402, {"error": ECHO}),
    "overflow": (400, {"error": "the input length exceeds the context length"}),
    "overloaded": (503, {"error": "server busy, please try again.  maximum pending requests exceeded"}),
}
ANY_SERVER = {"garbage": (200, f"<html>{ECHO}"), "flood": (200, " " * 2_100_000)}


def _as_ollama(path, body, fake):
    """Answer as Ollama does: a prompt that is too long is cut in silence, unless its own API is told not to."""
    if path == "/v1/chat/completions":
        status, answer = completion(prompt_tokens=2050)
        return status, answer | {"system_fingerprint": "fp_ollama"}
    if path != "/api/chat":
        return 404, "404 page not found"
    context = min(body.get("options", {}).get("num_ctx", 4096), fake.longest_context)
    is_too_long = sum(len(said["content"].split()) for said in body["messages"]) > context
    return fake.scenes["overflow" if is_too_long and body.get("truncate") is False else "answer"]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        fake.requests.append({"path": self.path, "headers": self.headers, "body": body})
        scene = fake.script.pop(0) if len(fake.script) > 1 else fake.script[0]
        with suppress(ConnectionError):
            if scene == "hang":  # Never silent for long enough to trip a timeout on a single read.
                self.wfile.write(b"HTTP/1.1 200 OK\r\nx-slow: ")
                while not fake.closing.wait(0.02):
                    self.wfile.write(b"a")
            elif fake.kind == "ollama" and scene == "answer":
                self._send(*_as_ollama(self.path, body, fake))
            elif scene != "hang_up":
                self._send(*(fake.scenes[scene] if isinstance(scene, str) else scene))

    def _send(self, status, body, headers=None):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"content-length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class FakeServer(ThreadingHTTPServer):
    def __init__(self, kind):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind = kind
        self.scenes = ANY_SERVER | {"anthropic": ANTHROPIC, "ollama": OLLAMA}.get(kind, OPENAI)
        self.longest_context = 32768
        self.script, self.requests = ["answer"], []
        self.url = f"http://127.0.0.1:{self.server_port}" + ("" if kind == "anthropic" else "/v1")
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def model(self, *script, key=KEY, **settings):
        self.script = list(script or ["answer"])
        return open_model(ModelSettings(**{"kind": self.kind, "model": "small", "url": self.url, **settings}), key)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class FakeProgram:
    def __init__(self, kind, folder):
        self.kind, self.folder, self.path = kind, folder, folder / kind
        folder.mkdir(parents=True)
        script = Path(__file__).with_name("fake_program.py")
        self.path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" {kind} "{folder}" "$@"\n')
        self.path.chmod(0o755)

    def model(self, scene="answer", *, key=KEY, lacks="", **settings):
        (self.folder / "script").write_text(json.dumps({"scene": scene, "lacks": lacks, "echo": ECHO}))
        return open_model(ModelSettings(**{"kind": self.kind, "program": str(self.path), **settings}), key)

    @property
    def requests(self):
        log = self.folder / "requests"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def close(self):
        pass
