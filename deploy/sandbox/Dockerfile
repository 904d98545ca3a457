# fixpoint-sandbox: the toolchains of the demo's three projects.
# Any Debian-based image will do as the base.
ARG BASE_IMAGE=debian:bookworm-slim
FROM ${BASE_IMAGE}

ARG EXTRA_PACKAGES=""
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates git nodejs npm php-cli python3-pip python3-pytest python3-venv ${EXTRA_PACKAGES} \
 && rm -rf /var/lib/apt/lists/*
