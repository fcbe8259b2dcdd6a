"""The login form. `api.routes.login` takes what it sends."""

from fastapi import Request, Response

from api.web.routing import page, page_router, see

router = page_router()


@router.get("/login")
def login_form(
    request: Request, next: str = "/", failed: bool = False, cannot_read: bool = False
) -> Response:
    if not request.app.state.callers.needs_token():
        return see("/")
    return page(request, "login.html", next=next, failed=failed, cannot_read=cannot_read)
