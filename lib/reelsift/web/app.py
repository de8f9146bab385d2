"""The server: the page, the API and the guard, put together."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from reelsift.collection.base import Location
from reelsift.errors import InputError, ReelsiftError
from reelsift.web.api import routes
from reelsift.web.guard import Access, Guard
from reelsift.web.helpers import Undecodable
from reelsift.web.served import Served, UnknownVideo

log = logging.getLogger(__name__)

STATUSES = {UnknownVideo: 404, Undecodable: 422, InputError: 400, ReelsiftError: 503, OSError: 503}


def create_app(store: Location, access: Access) -> FastAPI:
    served = Served(store)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        served.close()

    app = FastAPI(
        title="reelsift",
        version=version("reelsift"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # These two load from other sites.
        redoc_url=None,
        lifespan=lifespan,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # described here, checked by Guard
    )

    @app.post("/api/session", status_code=204)
    def session(request: Request, response: Response) -> None:
        """Trade the token for a cookie, which a page's pictures can carry."""
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(*access.cookie, secure=is_secure, httponly=True, samesite="strict")

    app.include_router(routes(served))
    app.mount("/", StaticFiles(packages=[("reelsift.web", "static")], html=True))
    app.add_middleware(Guard, access)
    for kind in (*STATUSES, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def serve(store: Location, host: str, port: int, access: Access) -> None:
    app = create_app(store, access)
    is_v6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"{error.strerror}; choose another --host or --port") from error
    # Without this, a small reply waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if is_v6 else host
    log.info("Serving at http://%s:%d/ until Ctrl-C.", address, listener.getsockname()[1])
    # Remarks on one query's hits are for whoever asked, and the page makes them.
    logging.getLogger("reelsift.workflows.search").setLevel(logging.ERROR)
    config = uvicorn.Config(app, log_level="warning", ws="none", server_header=False)
    uvicorn.Server(config).run([listener])


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors()[:3])
        return JSONResponse({"detail": "; ".join(faults)}, 400)
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    return JSONResponse({"detail": str(error)}, status)
