"""One module for each kind of job, named for it.

Each has `Request`, a subclass of `api.work.ModelOptions`, and `run(request, work: Work) -> BaseModel`.
Its command calls the same `run`. A job that is interrupted runs again and finds its samples stored.
A module may have `check(request, wiring)`, which refuses a bad request quickly, before it is queued.
A request names its sessions in `session` or `sessions`, so that erasure can find the job.
"""
