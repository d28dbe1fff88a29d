// Stories that once broke a promise.

import { expect, test } from "vitest";
import { Network } from "../../src/api/network.ts";
import { PrivateEndpoint } from "../../src/api/private-endpoint.ts";
import { inProd, make } from "../faults/story.ts";
import { storyWith } from "./story.ts";
import { simulate } from "./trial.ts";

const prod = make(Network, "prod", { prefixes: ["10.0.0.0/24"] });
const endpoint = make(PrivateEndpoint, "db", { ...inProd, serviceRef: { namespace: "blue", name: "db" } });
const lag = (...kinds) => ({
  action: "lag",
  operator: 1,
  resources: kinds.map(({ plural }) => plural),
  ms: 1000,
});

test.for([
  [
    "an operator that has not seen a Network leaves its endpoint's address alone",
    storyWith([lag(Network), prod, endpoint], { operators: 2 }),
  ],
])("%s", async ([, story]) => {
  expect((await simulate(story)).problems).toEqual([]);
});
