# One image for the operator, the agent, Gateways' proxies and the commands.
FROM golang:1.26-trixie AS plugin
WORKDIR /build
COPY cni ./
RUN CGO_ENABLED=0 GOPROXY=off go build -trimpath -buildvcs=false -ldflags="-s -w" -o netloom-cni .

FROM node:24-trixie-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY scripts/setup.mjs scripts/
COPY src src/
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

# The agent reads the host's ruleset, and an nft older than trixie's crashes on rules that 1.1.3 or later wrote.
FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends conntrack haproxy iproute2 nftables procps util-linux \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /usr/local/lib/netloom
COPY LICENSE package.json ./
COPY --from=build /build/node_modules node_modules/
COPY --from=build /build/dist dist/
COPY --from=plugin /build/netloom-cni dist/
RUN ln -s ../lib/netloom/dist/cli/main.js ../../bin/netloom
# Node.js 24 would let its young generation grow to 128 MiB, in every agent.
ENV NODE_OPTIONS=--max-semi-space-size=16
USER 65532:65532
ENTRYPOINT ["netloom"]
