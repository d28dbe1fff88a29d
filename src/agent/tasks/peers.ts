import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything, index } from "../../kube/collection.ts";
import { by } from "../../util/collections.ts";
import { familyOfText } from "../../util/ip/address.ts";
import type { Agent } from "../context.ts";
import type { Site } from "../desired/objects.ts";
import { Silence } from "../health/silence.ts";
import { Pinger } from "../linux/ping.ts";
import { returns, routerStatuses, silentAddresses, sites } from "../views.ts";

const ROUND_MS = 250;
/** Besides those that it must ping, which are about as many as the addresses that it announces. */
const MAX_NEIGHBOURS = 16;

const standingBy = index(routerStatuses, ({ standsBehind }) => (standsBehind.length > 0 ? ALL : undefined));
const addressOf = ({ name, address, isLocal, ...site }: Site) => ({
  name,
  place: site.index,
  address,
  isLocal,
});

/**
 * Pings other nodes, so that failover waits for neither a Lease nor the API server.
 * A node's kernel answers, so one whose agent restarts is not taken for dead.
 */
export function peersTask({ settings }: Agent): Controller {
  const silence = new Silence();
  let wanted = new Set<string>();
  let isRunning = false;

  function start(onChange: () => void, signal: AbortSignal): void {
    const pinger = new Pinger(settings.address);
    let asked = new Set<string>();
    const timer = setInterval(() => {
      const before = [silence.returns, ...silence.dead].join();
      silence.record(asked, pinger.replies());
      if ([silence.returns, ...silence.dead].join() !== before) onChange();
      asked = wanted;
      for (const address of asked) pinger.send(address);
    }, ROUND_MS);
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      pinger.close();
    });
    isRunning = true;
  }

  return task({
    name: "agent-peers",
    reads: [sites, routerStatuses],
    run(ctx) {
      const { wake, signal } = ctx.lifetime();
      if (!isRunning) start(wake, signal);
      const all = ctx.list(everything(sites), ALL, addressOf);
      const own = all.find(({ isLocal }) => isLocal)?.place ?? 0;
      const others = all
        .filter(
          ({ isLocal, address }) => !isLocal && familyOfText(address) === familyOfText(settings.address),
        )
        .sort(
          by(
            ({ place }) => place < own,
            ({ place }) => place,
          ),
        );
      const ahead = new Set(ctx.list(standingBy, ALL, ({ standsBehind }) => standsBehind).flat());
      const chosen = others.filter(
        ({ name, address }, at) => at < MAX_NEIGHBOURS || ahead.has(name) || silence.dead.has(address),
      );
      wanted = new Set(chosen.map(({ address }) => address));
      ctx.publish(returns, [[ALL, silence.returns]]);
      ctx.publish(
        silentAddresses,
        Array.from(silence.dead, (address) => [address, true]),
      );
    },
  });
}
