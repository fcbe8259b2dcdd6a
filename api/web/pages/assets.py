"""The app's own static files. They hold no data, so the login page can use them."""

from fastapi import Response

from api.web.routing import page_router
from ledger.errors import NotFound

router = page_router()

FILES = {
    "icon.svg": "image/svg+xml",
    "fonts/inter.woff2": "font/woff2",
    "fonts/jetbrains-mono.woff2": "font/woff2",
}
CACHE_FOREVER = {"cache-control": "public, max-age=31536000, immutable"}


@router.get("/static/{release}/{name}.js")
def script(name: str) -> Response:
    """The release is in the path, so that a script's imports have it too."""
    from api.web.templating import STATIC

    if name not in (path.stem for path in STATIC.glob("*.js")):
        raise NotFound("there is no such file")
    return Response((STATIC / f"{name}.js").read_bytes(), headers=CACHE_FOREVER, media_type="text/javascript")


@router.get("/static/{name:path}")
def static_file(name: str) -> Response:
    from api.web.templating import STATIC, stylesheet

    if name == "app.css":
        return Response(stylesheet(), headers=CACHE_FOREVER, media_type="text/css")
    if name not in FILES:
        raise NotFound("there is no such file")
    return Response((STATIC / name).read_bytes(), headers=CACHE_FOREVER, media_type=FILES[name])
