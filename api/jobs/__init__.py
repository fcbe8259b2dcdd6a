"""Work that calls a model, kept in the database: it has progress, can be cancelled and survives a restart."""

from api.jobs.queue import Job, cancel, find, keep, listed, submit

__all__ = ["Job", "cancel", "find", "keep", "listed", "submit"]
