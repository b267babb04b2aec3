ARG BASE=python:3.13-slim

# hadolint ignore=DL3006
FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README* ./
COPY service service
RUN python3 -m venv --without-pip /opt/shrinkage \
    && python3 -m pip --python /opt/shrinkage/bin/python install --no-cache-dir --constraint constraints.txt .

# hadolint ignore=DL3006
FROM ${BASE}
COPY --from=build /opt/shrinkage /opt/shrinkage
ENV PATH=/opt/shrinkage/bin:$PATH \
    SHRINKAGE_HOST=0.0.0.0 \
    SHRINKAGE_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, os, sys; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SHRINKAGE_PORT'])); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
CMD ["shrinkage", "serve"]
