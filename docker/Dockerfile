# From the repository's root: docker build -f docker/Dockerfile -t quoth .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/quoth && /opt/quoth/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --home-dir /data quoth \
    && install -d -o quoth -g quoth -m 700 /data
COPY --from=build /opt/quoth /opt/quoth
COPY --from=litestream/litestream:0.5.10 /usr/local/bin/litestream /usr/local/bin/litestream

# Nothing is written outside /data and /tmp, so the root can be read-only.
ENV PATH="/opt/quoth/bin:$PATH"
ENV QUOTH_DATA_DIR=/data/quoth
ENV HF_HOME=/data/models
ENV PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8787

HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8787); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["quoth"]
CMD ["serve", "--host", "0.0.0.0"]
