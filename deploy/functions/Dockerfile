# The image of Runtimes' Pods: Netloom's own, with workerd, esbuild and a newer npm.
ARG NETLOOM_IMAGE
FROM ${NETLOOM_IMAGE}
USER root
WORKDIR /usr/local/lib/netloom-functions
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund \
  && ln -sf "$PWD"/node_modules/.bin/npm "$PWD"/node_modules/@cloudflare/*/bin/workerd "$PWD"/node_modules/@esbuild/*/bin/esbuild ../../bin/
USER 65532:65532
