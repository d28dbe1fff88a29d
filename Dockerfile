# One image for the operator, the agent, Gateways' proxies and the commands.
FROM node:22-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY scripts/setup.mjs scripts/
COPY src src/
RUN npm run build \
  && node dist/cli/main.js agent build-plugin dist/netloom-cni \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends conntrack haproxy iproute2 iputils-arping libndp-tools nftables procps util-linux \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /usr/local/lib/netloom
COPY LICENSE package.json ./
COPY --from=build /build/node_modules node_modules/
COPY --from=build /build/dist dist/
RUN ln -s ../lib/netloom/dist/cli/main.js ../../bin/netloom
USER 65532:65532
ENTRYPOINT ["netloom"]
