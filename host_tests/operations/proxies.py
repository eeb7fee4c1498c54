"""The shipped configurations in the real proxies, on loopback, with a test's certificate."""

import os
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import trustme

from host_tests.installed import need

SHIPPED = Path(__file__).parents[2] / "operations"
AUTHORITY = trustme.CA()

# What Debian's own nginx.conf stands for.
NGINX = """
daemon off; master_process off; pid pid; error_log stderr;
events {}
http {
    access_log access.log;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    include companion.conf;
}
"""


def substituted(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


class Proxy:
    def __init__(self, program, folder, port):
        self.program, self.folder, self.port = program, folder, port
        self.url = f"https://localhost:{port}"
        self._process = None
        leaf = AUTHORITY.issue_cert("localhost")
        leaf.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
        leaf.private_key_pem.write_to_path(folder / "privkey.pem")

    def start(self, gateway_port, edit=lambda text: text):
        ours = {
            "127.0.0.1:8765": f"127.0.0.1:{gateway_port}",
            "/etc/ssl/companion": str(self.folder),
        }
        configure = self._caddy if self.program == "caddy" else self._nginx
        command = configure(lambda text: substituted(edit(text), ours))
        home = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder))
        with (self.folder / "error.log").open("w") as log:
            self._process = subprocess.Popen(
                command, cwd=self.folder, env={"PATH": os.environ["PATH"], **home}, stderr=log
            )
        while not self._is_listening():
            assert self._process.poll() is None, self.logs()
            time.sleep(0.01)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def logs(self):
        return "".join(log.read_text() for log in self.folder.glob("*.log"))

    def visitor(self, address="127.0.0.1"):
        tls = ssl.create_default_context(cadata=AUTHORITY.cert_pem.bytes().decode())
        transport = httpx.HTTPTransport(verify=tls, local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, trust_env=False, timeout=60)

    def _caddy(self, adapt):
        changes = {
            "\n{\n": "\n{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n",
            "care.example.org": f"localhost:{self.port}",
            "# tls ": "tls ",
        }
        text = substituted(adapt((SHIPPED / "Caddyfile").read_text()), changes)
        (self.folder / "Caddyfile").write_text(text)
        return ["caddy", "run", "--config", "Caddyfile"]

    def _nginx(self, adapt):
        changes = {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "[::]:443": f"127.0.0.2:{self.port}",  # a build machine may have no IPv6
            "care.example.org": "localhost",
        }
        text = substituted(adapt((SHIPPED / "nginx.conf").read_text()), changes)
        (self.folder / "companion.conf").write_text(text)
        (self.folder / "nginx.conf").write_text(NGINX)
        return ["nginx", "-p", self.folder, "-c", "nginx.conf"]

    def _is_listening(self):
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def proxy_in(program, folder):
    need(program)
    folder.mkdir()
    # A socket that is bound but does not listen keeps the port from everybody but the proxy.
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        proxy = Proxy(program, folder, reserved.getsockname()[1])
        try:
            yield proxy
        finally:
            proxy.stop()
