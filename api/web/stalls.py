"""Why a job that has not ended is getting no further."""

from api.web.filters import age, duration
from ledger.clock import now
from probes.jobs import Job
from probes.work import ModelSettings

PATIENCE_SECONDS = 10


def hold_up(job: Job) -> str | None:
    if job.state == "running" and job.lease and job.lease < now():
        return "The server that ran this has stopped. The next free one takes it up, with its samples."
    if job.state == "queued" and age(job.updated) > PATIENCE_SECONDS:
        return f"No server has been free to run this for {duration(age(job.updated))}."
    progress = job.progress if job.state == "running" else None
    if progress and progress.what == "Sampling" and progress.since and age(progress.since) > PATIENCE_SECONDS:
        return (
            f"The model has given no answer for {duration(age(progress.since))}. "
            f"A call is given up after {duration(ModelSettings.load().model_timeout)}."
        )
    return None
