"""The dashboard's public address, which behind a proxy is not where the gateway listens.

Code and templates name a page by its own path, such as /fleet. The gateway takes any prefix off a
request, and it is put back on the way out: by `{{ root }}`, in each redirect and on each cookie.
"""

from urllib.parse import quote, unquote, urlsplit

from fastapi import Request


class Address:
    def __init__(self, public_url: str) -> None:
        url = urlsplit(public_url)
        self.prefix = "".join(f"/{part}" for part in unquote(url.path).split("/") if part)
        self.root = quote(self.prefix, safe="/+,:=")  # the prefix as a browser writes it
        name = url.netloc.lower().removesuffix(f":{url.port}")
        # Not the same name at another port, which may be the gateway's own, without TLS.
        self._tls_hosts = (name, f"{name}:{url.port or 443}") if url.scheme == "https" else ()

    def is_encrypted(self, request: Request) -> bool:
        """Return whether the browser uses TLS, even if its proxy does not say so."""
        return (
            request.url.scheme == "https"
            or request.headers.get("origin", "").startswith("https://")
            or request.headers.get("host", "").lower() in self._tls_hosts
        )

    def outward(self, location: str) -> str:
        """Return a redirect's target with the prefix, and no host, which may be the proxy's."""
        return self.root + urlsplit(location)._replace(scheme="", netloc="").geturl()

    def inward(self, path: str) -> str:
        """Return the page that a browser means by this path."""
        return path.removeprefix(self.root) if path.startswith(f"{self.root}/") else "/"


def address_of(request: Request) -> Address:
    address: Address = request.app.state.address
    return address
