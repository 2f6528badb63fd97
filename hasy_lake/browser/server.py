"""The server: one page, and the answers to its questions. No address names a file."""

import secrets
import socket
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import orjson
import uvicorn
from markupsafe import Markup
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from hasy_lake.browser.guard import Guard
from hasy_lake.browser.questions import QUESTIONS, Rebuilt
from hasy_lake.browser.session import Session
from hasy_lake.errors import LakeError
from hasy_lake.pages import assets

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 48 << 20
_APP = {"app": files(__package__) / "app"}
_STYLES = ("shared/base.css", "app/layout.css", "app/gallery.css", "app/views.css", "app/lines.css")
_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Server:
    """A server that listens from the moment that it is made, so that a browser may be opened before it runs."""

    def __init__(self, session: Session, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            cause = f"port {port} cannot be used: {(error.strerror or '').partition(' (')[0]}"
            raise LakeError(cause, "Name another with --port, or leave that out to get a free one.") from None
        # Without this, the body of each answer would wait 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._session = session
        self._token = secrets.token_urlsafe(24)
        routes = [Route("/", _page), Route("/api/{question}", self._answer, methods=["POST"])]
        app = Guard(Starlette(routes=routes), self._token)
        # The log of requests is off because their addresses hold the token.
        quiet: dict[str, Any] = {"log_config": None, "access_log": False, "server_header": False}
        config = uvicorn.Config(app, lifespan="off", ws="none", timeout_graceful_shutdown=2, **quiet)
        self._server = uvicorn.Server(config)

    def address(self, dataset: str | None = None) -> str:
        query = {"token": self._token} | ({"dataset": dataset} if dataset else {})
        return f"http://{HOST}:{self._socket.getsockname()[1]}/?{urlencode(query)}"

    def run(self) -> None:
        """Answer requests until the process is interrupted, or until another thread calls `stop`."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    async def _answer(self, request: Request) -> Response:
        if (kind := QUESTIONS.get(request.path_params["question"])) is None:
            return _failure(404, LakeError("there is no such question", "Load the page again."))
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            return _failure(
                413, LakeError(f"it is past the limit of {MAX_REQUEST_BYTES >> 20} MiB", "Make it smaller.")
            )
        try:
            question = kind.model_validate_json(await request.body())
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"`{'.'.join(map(str, first['loc']))}` cannot be used: {first['msg']}"
            return _failure(400, LakeError(cause, "Check the page's address."))
        try:
            return _json(await run_in_threadpool(question.answer, self._session))
        except LakeError as error:
            return _failure(409 if isinstance(error, Rebuilt) else 422, error)
        except OSError as error:
            return _failure(422, LakeError.from_system(error))


def _page(_: Request) -> Response:
    """Return the whole app. It is the same for every lake, and so holds no text of a user's."""
    nonce = secrets.token_urlsafe(16)
    page = Markup((_APP["app"] / "page.html").read_text("utf-8")).format(
        styles=assets.styles(*_STYLES, folders=_APP), scripts=assets.scripts("app/main.js", _APP, nonce)
    )
    return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY.format(nonce)})


def _json(value: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, media_type="application/json")


def _failure(status: int, error: LakeError) -> Response:
    return _json({"cause": error.cause, "fix": error.fix, "file": error.file}, status)
