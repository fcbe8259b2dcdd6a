"""Each module here has a FastAPI `router`, whose every route names the scope that it needs."""
