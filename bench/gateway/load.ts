import { writeFileSync } from "node:fs";
import { z } from "zod";
import type { PacketRig } from "../packet-rig.ts";
import { hostOf, pathOf, ROUTES } from "./site.ts";

export interface Load {
  from: string;
  url: string;
  connections: number;
  seconds: number;
  /** Between the requests of one connection. */
  delayMs?: number;
  reconnects?: boolean;
  /** One path, in place of the routes. */
  path?: string;
}

const summary = z.object({ requests: z.number(), failed: z.number(), microseconds: z.number() });
export type Summary = z.output<typeof summary>;

let serial = 0;

/** Runs wrk, which POSTs to every route in turn, until its time is up or `stop` is called. */
export function startLoad(rig: PacketRig, load: Load): { done: Promise<Summary>; stop: () => void } {
  const script = rig.cluster.path(`load-${serial++}.lua`);
  writeFileSync(script, scriptFor(load));
  const flags = [`-c${load.connections}`, `-d${load.seconds}s`, "-t1", "--timeout=5s", `--script=${script}`];
  const wrk = rig.launch(load.from, ["wrk", ...flags, load.url]);
  const printed = (): string | undefined => /^\{.*\}$/m.exec(wrk.log)?.[0];
  const done = wrk.exited.then(() => {
    if (!printed()) throw new Error(`wrk failed: ${wrk.log}`);
    return summary.parse(JSON.parse(printed() ?? ""));
  });
  return { done, stop: () => wrk.signal("SIGINT") };
}

function scriptFor({ delayMs, reconnects, path }: Load): string {
  const connection = reconnects ? "close" : "keep-alive";
  const targets = Array.from(
    { length: path ? 1 : ROUTES },
    (_, at) => `{"${hostOf(at)}", "${path ?? pathOf(at)}/page"}`,
  );
  return `
    local texts, at = {}, 0
    function init()
      for _, target in ipairs({${targets.join()}}) do
        local headers = {Host = target[1], Connection = "${connection}", ["x-bench"] = "yes"}
        table.insert(texts, wrk.format("POST", target[2], headers, "body"))
      end
    end
    function request() at = at % #texts + 1; return texts[at] end
    ${delayMs ? `function delay() return ${delayMs} end` : ""}
    function done(summary)
      local errors = summary.errors
      local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
      print(string.format('{"requests":%d,"failed":%d,"microseconds":%d}', summary.requests, failed, summary.duration))
    end`;
}
