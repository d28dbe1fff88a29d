// Holds each probe to the model, under every version of each object that could have been in force.

import { getOrCreate, unique } from "../../../src/util/collections.ts";
import { GATEWAY_ADDRESS, NAT_ADDRESSES, OUTSIDE, PROXY, partyOf } from "./estate.ts";
import { appKey, nodeKey, waysOf } from "./model.ts";

/** The results of `decide` for every choice of one value for each key that it reads. */
function outcomes(decide, valuesOf) {
  const found = new Set();
  const open = [new Map()];
  for (const chosen of open) {
    const get = (key) => {
      if (!chosen.has(key)) {
        const [first, ...others] = valuesOf(key);
        for (const other of others) open.push(new Map(chosen).set(key, other));
        chosen.set(key, first);
      }
      return chosen.get(key);
    };
    found.add(Boolean(decide(get)));
  }
  return found;
}

const always = () => true;
const never = () => false;
/** A provider's status does not wait for its consumers' nodes. */
const speaksForClients = (key) => key !== "green/balancer" && key !== "green/offer";

/** What the nodes may have had in force between two moments. */
class Interval {
  /** `trustsStatus` says of which keys. */
  constructor(timeline, from, until, trustsStatus) {
    Object.assign(this, { timeline, from, until, trustsStatus });
  }

  places(party) {
    return party.name ? this.timeline.versions(nodeKey(party), this.until) : [];
  }

  isConfirmed(key, version) {
    return this.trustsStatus(key) && version.confirmedAt < this.from;
  }

  /** Whether a gate can be open, shut, or both. `born` is when its subject was made, if that is known. */
  outcomes({ isOpen, subject }, born = 0) {
    const { timeline, until } = this;
    // A policy's status speaks only of the workloads that the operator knew it to select.
    const isSteady =
      !subject?.name ||
      (this.places(subject).length === 1 && timeline.versions(appKey(subject), until).length === 1);
    // A new workload starts under its own labels, and the policies that its namespace had by then.
    const isBornWith = (key) =>
      subject?.name && (key === appKey(subject) || /\/(policy|kubernetes)\//.test(key));
    const hasReplaced = (key) => (version) =>
      (isSteady && this.isConfirmed(key, version)) || (isBornWith(key) && version.storedAt < born);
    return outcomes(isOpen, (key) =>
      timeline.versions(key, until, hasReplaced(key)).map(({ value }) => value),
    );
  }
}

/** The gates that were shut under every version, on the way that has fewest. Nothing if there is no way. */
function obstacles(interval, probe, { by, born }) {
  const from = partyOf(probe.from);
  const bornOf = ({ subject }) => (subject === from ? probe.born : born);
  // A balancer leaves an open connection with its backend.
  const applies = ({ role }) => role !== "pick" || probe.openedAt === undefined;
  const shutOn = ({ gates }) =>
    gates.filter((gate) => applies(gate) && !interval.outcomes(gate, bornOf(gate)).has(true));
  const way = waysOf(from, probe).find(({ to }) => to.id === by);
  return way && shutOn(way);
}

function whyNotAllowed(timeline, probe, delivery) {
  const [from, to] = [partyOf(probe.from), partyOf(delivery.by)];
  if (to === OUTSIDE && delivery.source && delivery.source !== NAT_ADDRESSES[from.tenant])
    return `left with the address ${delivery.source}`;
  const [shut, shutByStatus] = [never, always].map((trustsStatus) =>
    obstacles(new Interval(timeline, probe.sentAt, delivery.at, trustsStatus), probe, delivery),
  );
  const names = (gates) => gates.map(({ name }) => name).join(" and ");
  if (!shut || shut.some(({ role }) => role === "consent")) return `reached a stranger, ${to.id}`;
  if (shut.length > 0) return `reached ${to.id}, though every version of ${names(shut)} forbids it`;
  if (shutByStatus.length > 0)
    return `reached ${to.id}, though status said that ${names(shutByStatus)} forbade it`;
  return undefined;
}

function mustPass(interval, probe) {
  const from = partyOf(probe.from);
  const isAlways = (value) => (gate) => !interval.outcomes(gate).has(!value);
  const isRuledOut = ({ to, gates }) =>
    gates.filter(({ role }) => role).some(isAlways(false)) ||
    (to.name && interval.places(to).every(({ value }) => value === null));
  const ways = waysOf(from, probe).filter(
    (way) => !isRuledOut(way) && (probe.peer ?? way.to.id) === way.to.id,
  );
  if (ways.length === 0) return false;

  const out = interval.timeline.wasOut(interval.until);
  const isDirect = ways.every(({ to }) => to.address === probe.host) && probe.host !== OUTSIDE.address;
  const isAffected = (what) =>
    what === PROXY.id
      ? probe.host === GATEWAY_ADDRESS
      : // Any node may be the one that takes in a public address or picks a backend.
        !(isDirect || probe.podIPOf) ||
        [from, ways[0].to].some((one) => interval.places(one).at(-1).value === what);
  const stays = (party) => interval.places(party).length <= 1;
  // An interface's status speaks only for its own node.
  const isReadyBeside = (to) => {
    const [near, far] = [from, to].map((one) => interval.places(one).at(-1));
    const isInPlace = (place) => place.sentAt === 0 || interval.isConfirmed(nodeKey(to), place);
    const isPair = isDirect && from.tenant === to.tenant && near.value === far.value && near.value !== null;
    return (
      isPair && [near, far].every(isInPlace) && near.sentAt === probe.born && probe.openedAt === undefined
    );
  };
  return (
    !out.some(isAffected) &&
    ways.every(
      ({ to, gates }) => ((stays(from) && stays(to)) || isReadyBeside(to)) && gates.every(isAlways(true)),
    )
  );
}

/** Whether the objects, as they all stood at some one moment, let it pass. */
function isExplainedAtOnce(timeline, probe, { by, at }) {
  const { gates } = waysOf(partyOf(probe.from), probe).find(({ to }) => to.id === by);
  const moments = unique(timeline.writes.map(({ sentAt }) => sentAt)).filter((moment) => moment <= at);
  const asOf = (moment) => (key) => timeline.versions(key, moment).at(-1).value;
  return moments.some((moment) => gates.every(({ isOpen, role }) => role === "pick" || isOpen(asOf(moment))));
}

function describe({ from, protocol, host, path = "", hasKey, openedAt }) {
  const what = openedAt === undefined ? protocol : "an open connection";
  return `${what} from ${from} to ${host}${path}${hasKey ? " with the key" : ""}`;
}

/** Each broken promise once, with the time of its first probe, and counts of what the probes showed. */
export function judge(timeline, probes) {
  const [problems, mixtures] = [new Map(), new Map()];
  const counts = { probes: probes.length, delivered: 0, required: 0, mixed: 0 };
  for (const probe of probes) {
    const note = (text, found = problems) =>
      getOrCreate(found, `${describe(probe)} ${text}`, () => probe.sentAt);
    for (const delivery of probe.deliveries) {
      const wrong = whyNotAllowed(timeline, probe, delivery);
      counts.delivered++;
      if (wrong) note(wrong);
      else if (!isExplainedAtOnce(timeline, probe, delivery)) {
        counts.mixed++;
        note(`reached ${delivery.by}`, mixtures);
      }
    }
    const isRequired = (trustsStatus) =>
      mustPass(new Interval(timeline, probe.openedAt ?? probe.sentAt, probe.endedAt, trustsStatus), probe);
    if (probe.endedAt === undefined || !isRequired(speaksForClients)) continue;
    counts.required++;
    if (!probe.isAnswered)
      note(
        isRequired(never) ? "was cut, though every version allows it" : "failed, though status said Ready",
      );
  }
  const listed = (found) => [...found].map(([text, at]) => ({ text, at }));
  return { problems: listed(problems), mixtures: listed(mixtures), counts };
}
