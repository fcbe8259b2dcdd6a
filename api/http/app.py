"""The HTTP application."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from api import routes
from api.discovery import modules_in
from api.wiring import Wiring
from ledger.errors import LedgerError, NotFound


def create_app(wiring: Wiring) -> FastAPI:
    app = FastAPI(title="turnledger", docs_url=None, redoc_url=None)
    app.state.wiring = wiring

    @app.exception_handler(LedgerError)
    def problem(_: Request, error: LedgerError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 404 if isinstance(error, NotFound) else 422)

    for module in modules_in(routes):
        app.include_router(module.router)
    return app
