"""As much HTTP as one form needs: a request in, an answer out, and the connection is closed."""

import binascii

MAX_HEAD_BYTES = 4096
MAX_HEADERS = 50
MAX_BODY_BYTES = 1024

_BAD = "400 Bad Request"
_HEAD_TOO_LARGE = "431 Request Header Fields Too Large"
_HEADERS = (
    "Content-Type: text/html; charset=utf-8\r\n"
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:;"
    " form-action 'self'\r\n"
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n"
)


class HttpError(Exception):
    """A request is refused. The argument is the status to answer with."""


class Request:
    def __init__(self, posted: bool, host: bytes, path: bytes, body: bytes) -> None:
        self.posted, self.host, self.path, self.body = posted, host, path, body


def parse(data: bytes) -> "Request | None":
    """Return the request, or None while there is more to come."""
    end = data.find(b"\r\n\r\n", 0, MAX_HEAD_BYTES)
    if end < 0:
        if len(data) >= MAX_HEAD_BYTES:
            raise HttpError(_HEAD_TOO_LARGE)
        return None
    lines = data[:end].split(b"\r\n", MAX_HEADERS + 1)
    if len(lines) > MAX_HEADERS + 1:
        raise HttpError(_HEAD_TOO_LARGE)
    words, headers = lines[0].split(b" "), _headers(lines[1:])
    if len(words) != 3 or words[2] not in (b"HTTP/1.0", b"HTTP/1.1"):
        raise HttpError(_BAD)
    if words[0] not in (b"GET", b"POST") or b"transfer-encoding" in headers:
        raise HttpError("501 Not Implemented")
    length = headers.get(b"content-length", b"0")
    if not length.isdigit():
        raise HttpError(_BAD)
    if len(length) > 9 or int(length.decode(), 10) > MAX_BODY_BYTES:
        raise HttpError("413 Content Too Large")
    body_end = end + 4 + int(length.decode(), 10)
    if len(data) < body_end:
        return None
    host, path = headers.get(b"host", b"").split(b":")[0], words[1].split(b"?")[0]
    return Request(words[0] == b"POST", host, path, data[end + 4 : body_end])


def form(body: bytes) -> "dict[bytes, bytes]":
    fields = {}
    for field in body.split(b"&") if body else ():
        name, _, value = field.partition(b"=")
        fields[_unescaped(name)] = _unescaped(value)
    return fields


def response(status: str, page: str = "", location: str = "") -> bytes:
    body = (page or status).encode()
    more = "Location: %s\r\n" % location if location else ""
    head = "HTTP/1.1 %s\r\n%s%sContent-Length: %d\r\n\r\n" % (status, _HEADERS, more, len(body))
    return head.encode() + body


def _headers(lines: "list[bytes]") -> "dict[bytes, bytes]":
    headers = {}
    for line in lines:
        name, colon, value = line.partition(b":")
        name = name.lower()
        repeated = name in headers and name in (b"host", b"content-length")
        if not colon or name != name.strip() or repeated:
            raise HttpError(_BAD)
        headers[name] = value.strip()
    return headers


def _unescaped(value: bytes) -> bytes:
    pieces = value.replace(b"+", b" ").split(b"%")
    for i in range(1, len(pieces)):
        try:
            byte = binascii.unhexlify(pieces[i][:2])
        except ValueError:
            byte = b""
        if not byte:
            raise HttpError(_BAD)
        pieces[i] = byte + pieces[i][2:]
    return b"".join(pieces)
