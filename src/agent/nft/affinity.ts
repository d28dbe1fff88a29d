import { hashOf } from "../../util/hash.ts";
import type { Vip } from "../state.ts";
import { dialectOf } from "./syntax.ts";
import type { Table } from "./table.ts";

const MAX_CLIENTS = 65_536;

/**
 * A chain that sets the packet's mark to the one that its client had last, if that is still among the `choices`.
 * Otherwise it chooses by the client's address, so that a router which has not seen the client agrees with the others.
 */
export function stickyChoice(
  table: Table,
  name: string,
  vip: Pick<Vip, "address" | "affinitySeconds">,
  choices: readonly number[],
): string {
  const { ip, addr } = dialectOf(vip.address);
  const client = `${ip} saddr`;
  const clients = table.map(
    `${name}_clients`,
    `type ${addr} : mark; flags dynamic,timeout; size ${MAX_CLIENTS}`,
  );
  const live = table.set(`${name}_live`, "type mark", choices.map(String));
  const byHash = table.map(`${name}_choices`, "type mark : mark", choices.entries());
  const remember = `update ${clients} { ${client} timeout ${vip.affinitySeconds}s : meta mark }`;
  return table.chain(name, [
    `meta mark set ${client} map ${clients} meta mark ${live} ${remember} return`,
    `delete ${clients} { ${client} : meta mark }`,
    `meta mark set jhash ${client} mod ${choices.length} seed ${hashOf(name)} meta mark set meta mark map ${byHash}`,
    remember,
  ]);
}
