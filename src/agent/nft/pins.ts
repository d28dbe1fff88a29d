// A router sees only the client's half of a connection from outside, so it keeps its own record of where each one went.
// `meta priority` is the flow's hash, and `meta mark` the router that has its backend.

import type { Table } from "./table.ts";

const dynamic = (timeout: string): string => `flags dynamic,timeout; timeout ${timeout}; size 262144`;

export interface Pins {
  /** Each matches a flow that has a pin, and sets its mark. */
  lookUps: string[];
  forget: string;
  /** The chain that steers a flow's first packet, and pins it. */
  first: string;
}

/** The hash leaves out the protocol, so each has pins of its own. `later` steers a TCP packet that had a pin. */
export function pinsIn(table: Table): { tcp: Pins & { later: string }; udp: Pins } {
  const recent = table.map("pins", `type classid : mark; ${dynamic("15m")}`);
  const udp = table.map("udp_pins", `type classid : mark; ${dynamic("15m")}`);
  // As long as connection tracking keeps an open TCP connection. Clients that vanish can fill it, so it is apart.
  const lasting = table.map("lasting_pins", `type classid : mark; ${dynamic("5d")}`);
  const closing = table.set("closing", `type classid; ${dynamic("2m")}`);
  const entry = "{ meta priority : meta mark }";
  const lookUp = (pins: string): string => `meta mark set meta priority map ${pins}`;
  const pin = (name: string, pins: string): string =>
    table.chain(name, [`update ${pins} ${entry}`, "goto steer"]);
  const first = pin("pin", recent);
  return {
    tcp: {
      lookUps: [recent, lasting].map(lookUp),
      forget: `delete ${recent} ${entry} delete ${lasting} ${entry} delete ${closing} { meta priority }`,
      first,
      later: table.chain("repin", [
        `tcp flags & (fin | rst) != 0 delete ${lasting} ${entry} update ${closing} { meta priority }`,
        // The client's last acknowledgements come after its FIN, and must not make the pin last again.
        `meta priority ${closing} update ${closing} { meta priority } goto ${first}`,
        `tcp flags & (fin | rst) == 0 update ${lasting} ${entry}`,
        `goto ${first}`,
      ]),
    },
    // Release 0.1.0 pinned UDP flows among the others, and they must outlast the upgrade.
    udp: { lookUps: [udp, recent].map(lookUp), forget: `delete ${udp} ${entry}`, first: pin("pin_udp", udp) },
  };
}
