// What must hold after every single write.

import { AddressBlock } from "../../src/api/address-block.ts";
import { ledgerProblems } from "../support/invariants.ts";
import { isLive, State } from "./history.ts";
import { Members } from "./members.ts";
import { Tenures } from "./tenures.ts";

/** Each broken promise, with the revision at which it first was. */
export function checkHistory(changes) {
  const state = new State();
  const tenures = new Tenures();
  const members = new Members();
  const violations = [];
  let standing = [];
  for (const change of changes) {
    const abandoned = members.follow(state, change);
    state.apply(change);
    if (change.kind.role === "derived") continue;

    const problems = [...abandoned, ...tenures.follow(state, change.object), ...doubleHoldings(state)];
    for (const problem of problems.filter((one) => !standing.includes(one)))
      violations.push(`at revision ${change.revision}, ${problem}`);
    standing = problems;
  }
  return violations;
}

const isWide = ({ spec }) => spec.holders.some(({ address }) => /^[\d.]+\/(1?\d|2[0-5])$/.test(address));

function doubleHoldings(state) {
  // An object that is being deleted shows its values until it is gone, but has no more use for them.
  const live = new Map(
    [...state].map(([kind, all]) => [kind, kind.role === "user" ? all.filter(isLive) : all]),
  );
  const problems = ledgerProblems(live);
  if (problems.length === 0) return [];

  // A wide prefix is claimed first and checked afterwards. In the ledger it may overlap for a time; in status never.
  live.set(
    AddressBlock,
    state.get(AddressBlock).filter((block) => !isWide(block)),
  );
  const withoutWide = ledgerProblems(live);
  return problems.filter((problem) => !problem.startsWith("in the ledger") || withoutWide.includes(problem));
}
