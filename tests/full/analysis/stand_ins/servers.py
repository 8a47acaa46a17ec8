"""Runs a command beside the stand-in servers: `servers.py FOLDER COMMAND...`.

Start it in a network namespace of its own. The servers keep their state in FOLDER, and a request
that is meant for none of them is noted in `strays.txt` there.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import advisories
from sonar import Sonar

FOLDER = Path(sys.argv[1])
SONAR = Sonar(FOLDER)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path.startswith("/sonar/api/"):
            path, query = url.path.removeprefix("/sonar/api/"), dict(parse_qsl(url.query))
            self.reply(*SONAR.answer(path, query, self.headers["Authorization"]))
            return
        with (FOLDER / "strays.txt").open("a") as strays:
            print(self.path, file=strays)
        self.reply(404, {})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(*advisories.answer(FOLDER, self.path, body))

    def reply(self, status: int, answer: object) -> None:
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 302:
            self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Stderr belongs to the command."""


def bring_loopback_up() -> None:
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    bring_loopback_up()
    server = ThreadingHTTPServer(("127.0.0.1", 8900), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[2:], check=False).returncode)
