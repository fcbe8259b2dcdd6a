FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml hatch_build.py constraints.txt README.md LICENSE ./
COPY turnledger turnledger
COPY ledger ledger
COPY replayer replayer
COPY probes probes
COPY api api
RUN python -m venv /opt/turnledger \
    && /opt/turnledger/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
# `turnledger backup` runs pg_dump.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data turnledger \
    && install --directory --owner turnledger --group turnledger --mode 700 /data
COPY --from=build /opt/turnledger /opt/turnledger
ENV PATH=/opt/turnledger/bin:$PATH HOME=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["turnledger"]
# Beyond loopback the server refuses to start without a token, so the image is never open by default.
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
