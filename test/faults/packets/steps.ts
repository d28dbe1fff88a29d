// What tenants and administrators do. A step gives one key, such as `red/policy/0`, a value. Null deletes the object.

import { APPS, NODES, PATHS, PORTS, RIVALS, TENANTS, WORKLOADS } from "./estate.ts";

const BLOCKS = ["10.0.200.0/29", "10.0.200.0/24", "10.1.0.0/16", "198.51.100.0/24", "240.0.0.0/4"];

const app = (dice) => ({ app: dice.pick(...APPS) });
const block = (dice) => ({ cidr: dice.pick(...BLOCKS) });
const namespace = (dice) => ({ namespace: dice.pick(...TENANTS) });
const unlessDeleted = (chance, draw) => (dice) => (dice.percent(chance) ? draw(dice) : null);

function rules(dice, actions, peers) {
  return Array.from({ length: dice.pick(0, 1, 1, 2, 2) }, () => ({
    action: dice.pick(...actions),
    peer: dice.pick(...peers)?.(dice),
    port: dice.pick(...PORTS, undefined, undefined),
  }));
}

const direction = (dice) => dice.pick("Ingress", "Ingress", "Egress");

const policy = (dice) => ({
  ...app(dice),
  priority: dice.below(2),
  direction: direction(dice),
  rules: rules(dice, ["Allow", "Allow", "Deny"], [app, app, block, undefined]),
});

const kubernetesPolicy = (dice) => ({
  ...app(dice),
  direction: direction(dice),
  rules: rules(dice, ["Allow"], [app, namespace, namespace, block]),
});

function guardrail(dice) {
  const side = direction(dice);
  return {
    ...namespace(dice),
    ...dice.maybe(50, app(dice)),
    tier: dice.pick("Admin", "Baseline"),
    priority: dice.below(2),
    direction: side,
    rules: rules(
      dice,
      ["Accept", "Deny", "Deny", "Pass"],
      side === "Egress" ? [namespace, block] : [namespace],
    ),
  };
}

const keyed = (key, weight, draw, opening = draw) => ({ key, weight, draw, opening });
const nothing = () => ({});

const RECIPES = [
  ...WORKLOADS.flatMap(({ tenant, name, home }) => [
    keyed(
      `${tenant}/node/${name}`,
      1,
      unlessDeleted(75, (dice) => dice.pick(...NODES)),
      () => home,
    ),
    keyed(`${tenant}/app/${name}`, 1, (dice) => dice.pick(...APPS)),
  ]),
  ...TENANTS.flatMap((tenant) => [
    keyed(`${tenant}/policy/0`, 2, unlessDeleted(70, policy)),
    keyed(`${tenant}/policy/1`, 1, unlessDeleted(40, policy)),
    keyed(`${tenant}/kubernetes/0`, 2, unlessDeleted(50, kubernetesPolicy)),
  ]),
  ...[0, 1].map((number) => keyed(`cluster/guardrail/${number}`, 2, unlessDeleted(50, guardrail))),
  ...RIVALS.flatMap((tenant) => [
    keyed(`${tenant}/peering`, 1, (dice) => dice.pick("green", "green", "green", null)),
    keyed(`${tenant}/service`, 2, unlessDeleted(80, app)),
    keyed(`${tenant}/endpoint`, 1, unlessDeleted(75, nothing)),
    keyed(
      `${tenant}/route`,
      1,
      unlessDeleted(80, (dice) => ({ path: dice.pick(...PATHS) })),
    ),
  ]),
  keyed("green/peering", 3, (dice) => dice.pick(...RIVALS, ...RIVALS, null)),
  keyed("green/balancer", 1, unlessDeleted(90, app)),
  keyed(
    "green/offer",
    2,
    unlessDeleted(85, (dice) => ({ consumers: RIVALS.filter(() => dice.percent(65)) })),
  ),
  keyed(
    "red/auth",
    2,
    unlessDeleted(50, (dice) => ({ target: dice.pick("Gateway", "HTTPRoute") })),
  ),
  keyed("red/limit", 1, unlessDeleted(50, nothing)),
];

const WEIGHTED = RECIPES.flatMap((recipe) => Array(recipe.weight).fill(recipe));

/** A value for every key, so that a seed starts alike whatever ran before it. */
export const opening = (dice) => RECIPES.map(({ key, opening: draw }) => ({ key, value: draw(dice) }));

export function steps(dice, length) {
  return Array.from({ length }, () => {
    const { key, draw } = dice.pick(...WEIGHTED);
    return { key, value: draw(dice) };
  });
}

/** Every workload is at home with the label `web`, and nothing else exists but `values`. */
export function bare(values = {}) {
  const usual = ({ key, opening: home }) => ({ node: home, app: () => "web" })[key.split("/")[1]]?.() ?? null;
  return RECIPES.map((recipe) => ({ key: recipe.key, value: values[recipe.key] ?? usual(recipe) }));
}
