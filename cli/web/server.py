"""The application, and the socket that it listens on."""

import errno
import mimetypes
import socket
from collections.abc import Collection
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from cardgym.envs import InputError
from cardgym.envs.errors import quoted

from .api import Api
from .guard import Guard
from .refusals import refusal_response

_STATIC = Path(__file__).parent / "static"


def make_app(api: Api, names: Collection[str] = ()) -> FastAPI:
    """With `names`, it answers other machines that call it by one of them, or by its address."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call a module plain text
    app = FastAPI(openapi_url=None)  # FastAPI's own pages would load scripts from elsewhere
    app.include_router(api.router())
    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    app.add_middleware(Guard, names=names)

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return refusal_response(error)

    @app.exception_handler(RequestValidationError)
    async def refuse_form(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal_response(InputError(f"{quoted('.'.join(map(str, first['loc'][1:])))}: {first['msg']}"))

    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"port {port} is taken: choose another with --port, or --port 0 for any") from None
        raise InputError(f"cannot listen on {quoted(host)}, port {port}: {error}") from None


def make_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2)
    return uvicorn.Server(config)
