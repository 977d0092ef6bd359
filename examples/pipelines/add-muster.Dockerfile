# Adds muster to an image that has your Ansible and no Node, such as Kubespray's. docs/ci.md says how to build it.
ARG BASE

FROM node:22-bookworm-slim AS muster
ENV MUSTER_CACHE_DIR=/opt/muster/cache
ENV PATH=$PATH:/opt/muster/bin
WORKDIR /opt/muster
COPY muster-ci-muster-*.tgz ./
RUN npm install --prefix . --ignore-scripts ./muster-ci-muster-*.tgz @pulumi/pulumi@3.248.0 @pulumi/kubernetes@4.34.2
RUN mkdir bin && cp "$(command -v node)" bin/ && ln -s ../node_modules/.bin/muster bin/
# Pulumi and its provider, and no Ansible: the image's own has the collections.
RUN muster toolchain

FROM $BASE
COPY --from=muster /opt/muster /opt/muster
ENV MUSTER_CACHE_DIR=/opt/muster/cache
# Last, so that the image's own programs win.
ENV PATH=$PATH:/opt/muster/bin:/opt/muster/cache/toolchain/bin
# Node needs glibc and libstdc++, and muster needs ssh. An image that lacks one fails here, and not in a job.
RUN muster --version && ssh -V
