"""The HTTP application."""

from importlib.metadata import version

from fastapi import Depends, FastAPI

from api import routes
from api.discovery import modules_in
from api.http.callers import Callers
from api.http.parameters import refuse_unknown_parameters
from api.http.readiness import Readiness
from api.http.streams import Streams
from api.metrics import count_receipt
from api.server.middleware import Admission, RequestLog
from api.server.problems import EXPECTED, MEDIA_TYPE, Problem, answer_error
from ledger.wiring import Wiring


def create_app(wiring: Wiring) -> FastAPI:
    problem = {"description": "A problem", "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    app = FastAPI(
        title="turnledger",
        summary="What the model saw, whether compaction changed a decision, and what restores it.",
        version=version("turnledger"),
        dependencies=[Depends(refuse_unknown_parameters)],
        docs_url=None,
        redoc_url=None,
        responses={"4XX": problem, "5XX": problem},
        exception_handlers=dict.fromkeys(EXPECTED, answer_error),
    )
    app.state.wiring = wiring
    app.state.ledger = wiring.store.identity.ledger
    app.state.callers = Callers(wiring)
    app.state.readiness = Readiness(wiring.store.database)
    app.state.streams = Streams(wiring.store)
    wiring.store.on_append.append(count_receipt)
    app.add_middleware(Admission)
    app.add_middleware(RequestLog)
    for module in modules_in(routes):
        app.include_router(module.router)
    return app
