import { isIP } from "node:net";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL } from "../../kube/collection.ts";
import { readReport, SERVING_ENTRY } from "../wire.ts";
import { loaded } from "./apply.ts";
import type { Shared } from "./keys.ts";
import type { Limiter } from "./limiter/limiter.ts";

/** Each proxy says what it has in force in a shared ConfigMap, and finds the Gateway's other proxies there. */
export function reportTasks(
  limiter: Limiter,
  { kind: Reports, key: reports }: Shared,
  pod: string,
): Controller[] {
  const report = task({
    name: "proxy-report",
    reads: [Reports, loaded],
    async run(ctx) {
      limiter.onChange = ctx.lifetime().wake;
      const [stored, state] = [ctx.get(Reports, reports), ctx.get(loaded, ALL)];
      if (!stored || !state) return;
      const sharing = state.hasLimits && { address: limiter.address, unreached: limiter.unreached };
      const text = JSON.stringify({ ...state.report, ...sharing });
      if (stored.data?.[pod] !== text) await ctx.patch(Reports, stored, { data: { [pod]: text } });
    },
  });

  const peers = task({
    name: "proxy-peers",
    reads: [Reports, loaded],
    run(ctx) {
      const { [SERVING_ENTRY]: serving = "", ...byPod } = ctx.get(Reports, reports)?.data ?? {};
      const addresses = Object.entries(byPod).flatMap(([name, text]): [string, string][] => {
        const address = readReport(text)?.address ?? "";
        return isIP(address) ? [[name, address]] : [];
      });
      const key = ctx.get(loaded, ALL)?.peerKey;
      limiter.follow({
        key: key ? Buffer.from(key, "base64") : undefined,
        addresses: new Map(addresses),
        serving: serving.split(" ").filter(Boolean),
      });
    },
  });
  return [report, peers];
}
