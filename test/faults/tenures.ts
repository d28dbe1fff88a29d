import { IPAddress } from "../../src/api/ip-address.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { idOfBlock } from "../../src/api/network-interface.ts";
import { areNeighbours, isLive, matches, titleOf } from "./history.ts";

/** Follows each value from the write that shows it. It must stay for as long as its holder is entitled to it. */
export class Tenures {
  /** By UID: the object, the texts of all that it shows, and the values that it may not lose. */
  #byHolder = new Map();

  /** Takes in a write, and returns what was lost in it. */
  follow(state, object) {
    const lost = object && isLive(object) ? this.#update(state, object) : [];
    for (const tenure of this.#byHolder.values())
      tenure.safe = tenure.safe.filter(({ isOwed }) => isOwed(state, tenure.object));
    return lost.map(({ text }) => `${titleOf(object)} lost ${text}`);
  }

  #update(state, object) {
    const { safe = [], shown: before = [] } = this.#byHolder.get(object.metadata.uid) ?? {};
    const values = valuesOf(object);
    const shown = values.map(({ text }) => text);
    const gained = values.filter(({ text }) => !before.includes(text));
    const kept = safe.filter(({ text }) => shown.includes(text));
    this.#byHolder.set(object.metadata.uid, { object, shown, safe: [...kept, ...gained] });
    return safe.filter((value) => !kept.includes(value) && value.isOwed(state, object));
  }
}

function valuesOf({ kind, status }) {
  const forLife = (values) => values.filter(Boolean).map((text) => ({ text, isOwed: () => true }));
  const answers = (field) =>
    (status[field] ?? [])
      .filter(({ state }) => state !== "Draining")
      .map((answer) => ({
        text: `${answer.name}=${answer.ip}`,
        isOwed: (state, user) => isAskedFor(state, user, user.spec[field], answer),
      }));
  if (kind !== "NetworkInterface")
    return [...forLife([status.id, status.ip, status.index]), ...answers("ips")];
  return [
    ...forLife(status.ips ?? []),
    ...answers("publicIPs"),
    ...(status.prefixes ?? []).map((text) => ({
      text,
      isOwed: (_state, { spec }) => spec.prefixes?.includes(text),
    })),
    ...(status.nat ?? []).map((block, at) => ({
      text: `${block.ip}:${block.port}`,
      isOwed: (state, nic) => isAssigned(state, nic, block) && (at === 0 || isBusy(nic, block)),
    })),
  ];
}

const claimOn = (state, ip) => state.get(IPAddress).find(({ spec }) => spec.ip === ip)?.spec;

function isAskedFor(state, { metadata, spec }, requests, { name, ip }) {
  const request = requests?.find((one) => one.name === name);
  if (!request || spec.type === "Internal") return request !== undefined;
  if (request.ip) return request.ip === ip;
  // If the claim is gone, it was taken away.
  const holder = claimOn(state, ip)?.claimRef.name;
  return (
    !holder ||
    (request.ipRef ? holder === request.ipRef.name : holder.startsWith(`${metadata.name}-${name}-`))
  );
}

/** A further block stays until the agent calls it idle, or the interface leaves the Node. */
function isBusy({ spec, status: { attachment } }, block) {
  const isOnNode = attachment !== undefined && attachment.node === spec.nodeRef?.name;
  return isOnNode && !attachment.portBlocks?.some(({ idle }) => idle?.includes(idOfBlock(block)));
}

/** One gateway alone selects the interface, the address is Active, and the interface has no public one. */
function isAssigned(state, nic, block) {
  const [gateway, rival] = state
    .get(NATGateway)
    .filter((one) => areNeighbours(one, nic) && matches(one.spec.networkInterfaceSelector, nic));
  const use = claimOn(state, block.ip)?.usedBy;
  const usesPublic = state.get(IPAddress).some(({ spec }) => spec.usedBy?.name === nic.metadata.name);
  const isServed =
    gateway && !rival && isLive(gateway) && use?.uid === gateway.metadata.uid && !use.drainUntil;
  return isServed && !usesPublic && !nic.spec.publicIPs?.length;
}
