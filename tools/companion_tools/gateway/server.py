"""The listening socket, TLS and uvicorn, set up for what a unit can do."""

import gc
import socket
import ssl
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from companion_tools.errors import UserError
from companion_tools.logs import log

# Past the protocol's limit, so that a message somewhat over it is refused in the protocol's words.
MAX_FRAME_BYTES = 1 << 16
BACKLOG = 2048
MAX_FILES = 10_000
PING_S = 20  # which also keeps a proxy from closing a quiet unit's connection
# Longer than Caddy's 2 minutes, or it may send a POST down a connection that is just closing.
KEEP_ALIVE_S = 180
THAW_EVERY = 10  # full garbage collections


def bind(host: str, port: int) -> socket.socket:
    """Take the port. Connections are refused until the server runs."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise UserError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Accepted sockets inherit this. Without it a short frame waits for the last one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url(listener: socket.socket, tls: ssl.SSLContext | None) -> str:
    host, port = listener.getsockname()[:2]
    return f"{'wss' if tls else 'ws'}://{f'[{host}]' if ':' in host else host}:{port}"


def allow_many_sockets() -> None:
    """Raise the limit on open files, since the usual 1,024 is too few for a fleet."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MAX_FILES if hard == resource.RLIM_INFINITY else min(hard, MAX_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def tls_context(certfile: Path | None, keyfile: Path | None) -> ssl.SSLContext | None:
    if certfile is None and keyfile is None:
        return None
    if certfile is None or keyfile is None:
        raise UserError("TLS needs both --certfile and --keyfile")
    return _Certificate(certfile, keyfile).listening


class _Certificate:
    """A certificate that is loaded again at the next handshake after its files change.

    Each pair gets a context of its own, since a failed load spoils the context that it was for.
    """

    def __init__(self, certfile: Path, keyfile: Path) -> None:
        self._files = certfile, keyfile
        self._loaded = self._tried = self._stamps()
        self.listening = self._newest = _load(*self._files)
        self.listening.sni_callback = self._greet  # called even if the client names no host

    def _greet(self, connection: ssl.SSLSocket | ssl.SSLObject, *_: object) -> None:
        if (stamps := self._stamps()) != self._loaded:
            try:
                self._newest, self._loaded = _load(*self._files), stamps
                log.info("certificate_renewed")
            except UserError as error:
                if stamps != self._tried:
                    log.error("certificate_not_renewed", cause=str(error))
            self._tried = stamps
        connection.context = self._newest

    def _stamps(self) -> list[tuple[int, ...]]:
        try:
            stats = [file.stat() for file in self._files]
        except OSError:
            return []
        return [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]


def _load(certfile: Path, keyfile: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2  # a unit has nothing newer
    try:
        context.load_cert_chain(certfile, keyfile, password="")
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise UserError(f"{keyfile} is not the key of {certfile}") from error
        raise UserError(
            f"{certfile} and {keyfile} are not a PEM certificate and its unencrypted key"
        ) from error
    except OSError as error:
        raise UserError(f"cannot read {certfile} or {keyfile}: {error.strerror}") from error
    return context


def shorten_pauses() -> None:
    """Set the garbage collector for a process that only serves."""
    gc.freeze()  # or every full collection walks all that was just loaded
    gc.set_threshold(700, 10, 100)  # Python's own, but for a full one, which a large page sets off
    if freeze_survivors not in gc.callbacks:
        gc.callbacks.append(freeze_survivors)


def freeze_survivors(phase: str, collection: dict[str, int]) -> None:
    """Leave what survives a full garbage collection out of the next, as a `gc.callbacks` entry.

    Units wait while one runs, and each connection has hundreds of objects that last as long as it
    does. Now and then one walks everything, since what was frozen may have died.
    """
    if collection["generation"] == 2:
        if phase == "stop":
            gc.freeze()
        elif not gc.get_stats()[2]["collections"] % THAW_EVERY:
            gc.unfreeze()


def build(app: FastAPI, tls: ssl.SSLContext | None) -> uvicorn.Server:
    app.state.tls = bool(tls)  # a request's scheme is that of its proxy
    config = uvicorn.Config(
        app,
        ssl_context_factory=(lambda *_: tls) if tls else None,
        ws="websockets-sansio",
        ws_max_size=MAX_FRAME_BYTES,
        ws_ping_interval=PING_S,
        ws_per_message_deflate=False,
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
