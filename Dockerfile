ARG IMAGE_MIRROR=docker.io

FROM ${IMAGE_MIRROR}/library/python:3.11.14-slim-bookworm AS base

FROM base AS dependencies
ARG PYPI_MIRROR=""
ARG EXTRAS=""
ENV UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
RUN python -m pip install --no-cache-dir ${PYPI_MIRROR:+--index-url=$PYPI_MIRROR} --target /opt/uv uv==0.13.15

# The lock holds PyPI's own addresses. Exported, its versions and hashes hold for a mirror too.
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv export --frozen --quiet --no-dev --no-emit-project ${EXTRAS:+--extra=$EXTRAS} --output-file requirements.txt \
    && /opt/uv/bin/uv venv --python "$(command -v python)" /opt/owl \
    && /opt/uv/bin/uv pip install --python /opt/owl ${PYPI_MIRROR:+--default-index=$PYPI_MIRROR} \
        --require-hashes --requirement requirements.txt

# OWL's own code is a layer by itself, so that an upgrade seldom stores the dependencies again.
FROM dependencies AS build
ARG PYPI_MIRROR=""
COPY README.md LICENSE deploy/make-secrets ./
COPY core core
COPY services services
COPY ops ops
RUN /opt/uv/bin/uv pip install --python /opt/owl ${PYPI_MIRROR:+--default-index=$PYPI_MIRROR} --prefix /built --no-deps . \
    && install make-secrets /built/bin/

FROM base
ARG EXTRAS=""
RUN useradd --uid 10001 --home-dir /tmp --shell /usr/sbin/nologin owl \
    && install --directory --owner owl --group owl --mode 700 /data /knowledge /backups /secrets/paging \
    && install --directory --owner owl --group owl /secrets/redis /secrets/onebot /secrets/grafana /secrets/napcat /secrets/backup \
    && case "${EXTRAS}" in *ocr*) \
        apt-get update && apt-get install -y --no-install-recommends libgl1 libglib2.0-0 && rm -r /var/lib/apt/lists ;; \
    esac
# One malloc arena and one BLAS thread: the host is short of memory, and each service has one busy thread.
ENV PATH=/opt/owl/bin:${PATH} OWL_DATA_DIR=/data OWL_HTTP__HOST=0.0.0.0 OWL_ONEBOT__HOST=0.0.0.0 \
    PYTHONUNBUFFERED=1 MALLOC_ARENA_MAX=1 OPENBLAS_NUM_THREADS=1
WORKDIR /srv/owl
USER 10001
EXPOSE 6700 6780
CMD ["owl", "--help"]
COPY --from=dependencies /opt/owl /opt/owl
COPY --from=build /built /opt/owl
