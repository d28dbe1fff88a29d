import { expect, test } from "vitest";
import { IPAddress } from "../../../src/api/ip-address.ts";
import { settleClaims } from "../../../src/controller/ledger/claims.ts";
import { StaleRead } from "../../../src/kube/errors.ts";

const NAME = "203.0.113.6";

/** The holder listed no claims, and by now the cache has one on the address in its status. */
function settleAfterArrivalOf(uid) {
  const claim = { metadata: { name: NAME }, spec: { claimRef: { uid } } };
  const ctx = { confirm: async (decide) => decide({ get: () => claim }) };
  return settleClaims(ctx, IPAddress, [], { uid: "own", inStatus: NAME });
}

test("a holder's claim that arrives during a pass ends the pass, and another's does not", async () => {
  await expect(settleAfterArrivalOf("own")).rejects.toThrow(StaleRead);
  await expect(settleAfterArrivalOf("other")).resolves.toBeUndefined();
});
