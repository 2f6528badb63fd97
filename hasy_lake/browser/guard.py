"""Letting in only the requests of the page that the command's address opens."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Middleware that refuses a request without the token, or for a host that is not this machine.

    The token keeps out other users of the machine, and other sites in the browser. It is in each request's address and
    in no cookie, since a browser sends a cookie to every port of a host. The check of `Host` keeps out a site whose
    name has been pointed at 127.0.0.1. Any port passes, so that a tunnel may have another one.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host, _, port = request.headers.get("host", "").partition(":")
        if host not in ("127.0.0.1", "localhost") or (port and not port.isdecimal()):
            return "hasy-lake answers only as 127.0.0.1 or localhost.\n"
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return (
                "Open the whole address that `hasy-lake browse` printed. Its token is new each time that it starts.\n"
            )
        return None
