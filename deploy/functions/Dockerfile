# The image of Runtimes' Pods: Netloom's own, with workerd and esbuild.
ARG NETLOOM_IMAGE
FROM ${NETLOOM_IMAGE}
USER root
WORKDIR /usr/local/lib/netloom-functions
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund \
  && ln -s "$PWD"/node_modules/@cloudflare/*/bin/workerd "$PWD"/node_modules/@esbuild/*/bin/esbuild ../../bin/
USER 65532:65532
