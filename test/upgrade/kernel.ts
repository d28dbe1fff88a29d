// What an agent has put into a node's kernel, as lines that can be compared.

const LISTINGS = [
  "ip -brief link | cut -d' ' -f1 | cut -d@ -f1",
  "ip -oneline address | awk '{ print $2, $4 }'",
  ...["-4", "-6"].flatMap((family) => [`ip ${family} route show table all`, `ip ${family} rule`]),
  "ip neighbour show nud permanent",
  "ip neighbour show proxy",
  "bridge fdb show | grep dst",
];

/** Each rule and declaration, with the table and the chain or set that it is in. */
function nftLines(ruleset) {
  const path = [];
  return ruleset.split("\n").flatMap((line) => {
    const depth = line.search(/[^\t]/);
    if (depth < 0 || line.trim() === "}") return [];
    path.splice(depth, Infinity, line.trim());
    return path.join(" ");
  });
}

/** Packets and time fill and empty the sets that are left out. */
function elementLines(json) {
  return JSON.parse(json)
    .nftables.flatMap(({ set, map }) => set ?? map ?? [])
    .filter(({ flags = [] }) => !/dynamic|timeout/.test(String(flags)))
    .flatMap(({ table, name, elem = [] }) =>
      elem.map((one) => `${table} ${name} has ${JSON.stringify(one)}`),
    );
}

async function routersOf({ sandbox }, { number }) {
  const names = (await sandbox.run(undefined, ["ls", "/run/netns"])).split("\n");
  return names.filter((name) => new RegExp(`^node${number}-\\d+$`).test(name));
}

export async function kernelOf(lab, node) {
  const linesIn = async (netns) => {
    const [ruleset, json, entries] = await Promise.all([
      lab.sandbox.run(netns, ["nft", "--stateless", "--terse", "list", "ruleset"]),
      lab.sandbox.run(netns, ["nft", "--stateless", "--json", "list", "ruleset"]),
      lab.sandbox.run(netns, ["sh", "-c", `${LISTINGS.join("\n")}\ntrue`]),
    ]);
    return [...nftLines(ruleset), ...elementLines(json), ...entries.split("\n")].map(
      (line) => `${netns}: ${line.trim()}`,
    );
  };
  return (await Promise.all([node.name, ...(await routersOf(lab, node))].map(linesIn))).flat();
}

/** Takes away the routers and all that leads to them. Pods stay, which `netloom agent cleanup` would not allow. */
export async function wipeKernel(lab, node) {
  const sh = (netns, ...lines) => lab.sandbox.run(netns, ["sh", "-ec", lines.join("\n")]);
  // A namespace's links outlast its name for a moment, and would keep the Network's ID taken.
  for (const router of await routersOf(lab, node)) {
    await sh(router, "for link in $(ls /proc/sys/net/ipv4/conf); do ip link set $link group 1 || true; done");
    await sh(router, "ip link set lo group 0", "ip link delete group 1");
    await sh(undefined, `ip netns delete ${router}`);
  }
  await sh(
    node.name,
    "nft flush ruleset",
    "ip link delete nlxswitch",
    "ip neighbour show proxy | while read ip _ link _; do ip neighbour delete proxy $ip dev $link; done",
  );
}
