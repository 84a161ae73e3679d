"""Git's own HTTP backend, and a forwarding proxy, on loopback."""

import base64
import os
import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.programs import require


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def lacks_login(self, header, status, challenge):
        """Ask for the server's login, if it has one and the request does not."""
        login = self.server.login
        if not login or self.headers[header] == f"Basic {base64.b64encode(login).decode()}":
            return False
        self.send_response(status)
        self.send_header(challenge, 'Basic realm="test"')
        self.send_header("Content-Length", "0")
        self.send_header("Connection", "close")
        self.end_headers()
        return True


class GitBackend(Quiet):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.lacks_login("Authorization", 401, "WWW-Authenticate"):
            return
        url = urlsplit(self.path)
        variables = {
            "PATH": self.server.path,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "ada",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
        }
        done = subprocess.run(
            [self.server.git, "http-backend"], input=body, env=variables, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        status = b"404 Not Found" if head.startswith(b"Status: 404") else b"200 OK"
        length = b"Content-Length: %d" % len(content)
        self.wfile.write(b"\r\n".join([b"HTTP/1.0 " + status, head, length, b"", content]))

    do_POST = do_GET


class Proxy(Quiet):
    """Tunnels to one port of loopback, and notes each use."""

    def do_CONNECT(self):
        if self.lacks_login("Proxy-Authorization", 407, "Proxy-Authenticate"):
            return
        self.server.used.append(self.path)
        with socket.create_connection(("127.0.0.1", self.server.target)) as far, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while ready := select.select(list(other), [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                other[ready[0]].sendall(data)


@contextmanager
def _serving(handler, context=None, **attributes):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(login=None, **attributes)
        server.handle_error = lambda *_: None
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def tls_context(folder):
    """With a new certificate for loopback, which is saved as `certificate`."""
    key, certificate = folder / "key", folder / "certificate"
    request = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([require("openssl"), *request], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def git_host(folder, context):
    """Serves the repositories in `folder` over TLS. Set `login` to `b"name:password"` for one."""
    return _serving(GitBackend, context, folder=folder, git=require("git"), path=os.environ["PATH"])


def proxy_to(port):
    return _serving(Proxy, target=port, used=[])
