"""Who may talk to the server. Engine data is confidential, so this runs before every route."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from flask import Flask, Response, request

from explorer.errors import ExplorerError

_FORWARDING = re.compile("forwarded|via|x-forwarded-.*|x-real-ip", re.IGNORECASE)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Guard:
    token: str
    trusts_this_machine: bool  # its own browsers, asking for it by a loopback name, need no token
    prefix: str = "/"  # of every route

    @classmethod
    def for_address(cls, host: str = "127.0.0.1", prefix: str | None = None) -> Self:
        """Everyone needs the token if it was chosen, or under a prefix, which means a proxy."""
        chosen = os.environ.get("INJECTOR_EXPLORER_TOKEN")
        path = (prefix or os.environ.get("INJECTOR_EXPLORER_PREFIX", "")).strip("/")
        if not re.fullmatch(r"(/\w[\w.-]*)*", path := f"/{path}" * bool(path), re.ASCII):
            raise ExplorerError(f"The prefix must be a path such as /tools/injector, not {path!r}.")
        is_private = is_loopback(host) and not (chosen or path)
        return cls(chosen or secrets.token_urlsafe(24), is_private, f"{path}/")

    def protect(self, server: Flask) -> None:
        server.before_request_funcs.setdefault(None, []).insert(0, self._check)
        server.after_request(_confine)

    @property
    def _cookie(self) -> str:
        # Browsers share cookies between ports, so each server needs its own name.
        return "explorer-" + hashlib.sha256(self.token.encode()).hexdigest()[:8]

    def _accepts(self, offered: str | None) -> bool:
        return hmac.compare_digest((offered or "").encode(), self.token.encode())

    def _check(self) -> Response | None:
        if _is_cross_origin() and not _follows_a_link():
            return _refusal(
                "Other sites may only link here. If this page is behind a proxy, "
                "that must pass the Host header on."
            )
        if request.method == "GET" and self._accepts(request.args.get("token")):
            # Trade it for a cookie, so that it stays out of the history and of shared links.
            rest = urlencode([(k, v) for k, v in request.args.items() if k != "token"])
            response = Response(status=303, headers={"Location": f"?{rest}"})
            response.set_cookie(
                self._cookie,
                self.token,
                path=self.prefix,
                secure=request.is_secure or request.headers.get("X-Forwarded-Proto") == "https",
                httponly=True,
                samesite="Lax",
            )
            return response
        header = request.authorization.token if request.authorization else None
        if self._accepts(request.cookies.get(self._cookie)) or self._accepts(header):
            return None
        if self.trusts_this_machine and _is_local():
            return None
        return _refusal(
            "This address needs the access token. Open the link that the server printed at start."
        )


def _is_local() -> bool:
    # The Host matters too: a foreign site can point its own name at 127.0.0.1.
    named_here = is_loopback(re.sub(r":\d+$", "", request.host).strip("[]"))
    # Left to its defaults, an older nginx adds no header, and shows only by speaking HTTP/1.0.
    proxied = request.environ["SERVER_PROTOCOL"] == "HTTP/1.0" or any(
        _FORWARDING.fullmatch(name) for name, _ in request.headers
    )
    return is_loopback(request.remote_addr) and named_here and not proxied


def _follows_a_link() -> bool:
    is_page = request.headers.get("Sec-Fetch-Dest", "document") == "document"
    return request.method == "GET" and is_page and "Origin" not in request.headers


def _is_cross_origin() -> bool:
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
    foreign = origin is not None and origin.partition("://")[2] != request.host
    return foreign or site not in ("same-origin", "none")


def _refusal(reason: str) -> Response:
    return Response(reason, 403, mimetype="text/plain")


def _confine(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response
