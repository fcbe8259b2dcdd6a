"""What an orchestrator asks."""

from fastapi import APIRouter

router = APIRouter(tags=["Operations"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """Whether the process answers. It needs no token and asks nothing of the database."""
    return {"status": "ok"}
