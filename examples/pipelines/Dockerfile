# A job's image, with muster, Pulumi, its provider and Ansible baked in. docs/ci.md says how to build it.
FROM node:22-bookworm-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client python3-venv \
  && rm -rf /var/lib/apt/lists/*

ENV MUSTER_CACHE_DIR=/opt/muster/cache
ENV PATH=$PATH:/opt/muster/node_modules/.bin:/opt/muster/cache/toolchain/bin
WORKDIR /opt/muster
COPY muster-ci-muster-*.tgz ./
RUN npm install --prefix . --ignore-scripts ./muster-ci-muster-*.tgz @pulumi/pulumi@3.248.0 @pulumi/kubernetes@4.34.2
RUN muster toolchain ci

USER node
WORKDIR /home/node
