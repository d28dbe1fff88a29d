import { join } from "node:path";
import { packagePath } from "../../../src/util/package.ts";

const upstream = process.env.NETLOOM_UPSTREAM_CRDS;

/** Gateway API's CRDs, or else stand-ins that check no fields and fill in no defaults. */
export const GATEWAY_CRDS = upstream
  ? join(upstream, "gateway-api")
  : packagePath("test/support/gateway/stand-ins.yaml");
