"""Runs a command beside a scripted model, in a network that holds nothing else.

    unshare -rn python scripted_model SCRIPT REQUESTS COMMAND...

The model listens on 127.0.0.1:8899 and answers as SCRIPT says: see script.py. Each request is
added to the file REQUESTS as a line of JSON. The exit code is the command's.

It renews any token, also as a proxy for a login server. For that, `certificate.pem` and `key.pem`
lie beside REQUESTS.
"""

import fcntl
import json
import socket
import ssl
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from anthropic_messages import Claude
from dialect import Dialect, Response, refusal, said_by_user
from google_gemini import Gemini
from openai_chat import BY_MODEL, Aider, OpenCode
from openai_responses import Codex
from script import Json, Script, role_of

ADDRESS = ("127.0.0.1", 8899)
SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 1
INTERFACE_REQUEST = struct.Struct("16sH22x")
# The claims of the ID token are `{}`.
TOKENS = {
    "access_token": "renewed",
    "refresh_token": "renewed",
    "id_token": "e30.e30.c2ln",
    "scope": "user:inference user:profile",
    "token_type": "Bearer",
    "expires_in": 36000,
}


def bring_up_loopback() -> None:
    """Every interface of a new namespace is down, so one that is up may lead to a real service."""
    with socket.socket() as control:
        for _, name in socket.if_nameindex():
            state = fcntl.ioctl(control, SIOCGIFFLAGS, INTERFACE_REQUEST.pack(name.encode(), 0))
            if INTERFACE_REQUEST.unpack(state)[1] & IFF_UP:
                sys.exit(f"error: {name} is up: start this through `unshare -rn`")
        fcntl.ioctl(control, SIOCSIFFLAGS, INTERFACE_REQUEST.pack(b"lo", IFF_UP))


def dialect_of(path: str, body: Json) -> Dialect | None:
    route = path.partition("?")[0]
    if route.endswith("/messages"):
        return Claude(body)
    if route.endswith("/responses"):
        return Codex(body)
    if route.endswith(":streamGenerateContent"):
        return Gemini(body)
    if route.endswith("/chat/completions"):
        return BY_MODEL.get(body["model"], OpenCode if body.get("stream") else Aider)(body)
    return None


class Model:
    def __init__(self, script: Script, requests: Path) -> None:
        self.script, self.requests, self.lock = script, requests, threading.Lock()

    def answer(self, path: str, body: Json, authorization: str | None) -> Response:
        dialect = dialect_of(path, body)
        role = role_of(dialect.prompt()) if dialect else None
        if dialect is None or role is None or role not in self.script.answers:
            self.record({"path": path, "role": role, "body": body})
            return refusal(404, {"message": f"the script has no answer for {role or path}"})
        call = self.script.call(role, dialect.name, is_opening=dialect.turn() == 0)
        response = dialect.respond(call.answer)
        call.has_replied |= response.status == 200
        self.record(
            {
                "path": path,
                "authorization": authorization,
                "cli": dialect.name,
                "role": role,
                "call": call.number,
                "status": response.status,
                "prompt": dialect.prompt(),
                "latest_prompt": said_by_user(dialect.this_call()),
                "body": body,
            }
        )
        return response

    def record(self, request: Json) -> None:
        with self.lock, self.requests.open("a") as file:
            print(json.dumps(request), file=file)


class Handler(BaseHTTPRequestHandler):
    def __init__(self, model: Model, *args: Any) -> None:  # noqa: ANN401
        self.model = model
        super().__init__(*args)

    def do_CONNECT(self) -> None:
        """Answers the tunnel's request itself. Nothing is passed on."""
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        folder = self.model.requests.parent
        context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
        # A client hangs up if the certificate does not name the host that it wants.
        with suppress(OSError), context.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(self.model, tunnel, self.client_address, self.server)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path.endswith(("/token", "/tokeninfo")):
            response = Response(json.dumps(TOKENS))
        else:
            authorization = self.headers["authorization"] or self.headers["x-api-key"]
            response = self.model.answer(self.path, json.loads(body), authorization)
        data = response.body.encode()
        self.send_response(response.status)
        self.send_header("content-type", response.content_type)
        self.send_header("content-length", str(len(data)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """Stderr is the command's."""


def main() -> int:
    script, requests, *command = sys.argv[1:]
    bring_up_loopback()
    model = Model(Script(json.loads(Path(script).read_text())), Path(requests))
    with ThreadingHTTPServer(ADDRESS, partial(Handler, model)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main())
