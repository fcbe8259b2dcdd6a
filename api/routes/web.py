"""The web app's pages."""

from fastapi import APIRouter, Depends

from api.discovery import modules_in
from api.web import pages
from api.web.live import note_version

router = APIRouter(include_in_schema=False, dependencies=[Depends(note_version)])

for module in modules_in(pages):
    router.include_router(module.router)
