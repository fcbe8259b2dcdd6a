"""Swagger UI from installed files, because FastAPI's own page loads it from a CDN."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, HTMLResponse

from api.http.access import HEADERS

router = APIRouter(include_in_schema=False)

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>turnledger API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<div id="api"></div>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>
"""
_START = """const first = ["Events", "Sessions", "Analyses", "Jobs", "Probes", "Monitoring"];
const rank = (tag) => first.indexOf(tag) + 1 || first.length + 1;
const tagsSorter = (one, other) => rank(one) - rank(other);
SwaggerUIBundle({url: "/openapi.json", dom_id: "#api", deepLinking: true, validatorUrl: null, tagsSorter});
"""
_POLICY = f"{HEADERS['content-security-policy']}; style-src 'self' 'unsafe-inline'"


@router.get("/docs")
async def page() -> HTMLResponse:
    return HTMLResponse(_PAGE, headers={"content-security-policy": _POLICY})


@router.get("/docs/start.js")
async def start_script() -> Response:
    return Response(_START, media_type="text/javascript")


@router.get("/docs/{name}")
def asset(name: Literal["swagger-ui.css", "swagger-ui-bundle.js"]) -> FileResponse:
    return FileResponse(str(files("swagger_ui") / "static" / name), headers={"cache-control": "max-age=3600"})
