"""The web app's pages."""

from fastapi import APIRouter

from api.discovery import modules_in
from api.web import pages

router = APIRouter(include_in_schema=False)

for module in modules_in(pages):
    router.include_router(module.router)
