// What was chosen for a request or a connection is in txn.backend, as SECTION/KIND/NAMESPACE/NAME/RULE.

import { kindOf, type Route, type Rule, type Share } from "../model.ts";

export const CHOSEN = {
  section: "var(txn.backend),field(1,/)",
  route: "var(txn.backend),field(2,/,3)",
  rule: "var(txn.backend),field(5,/)",
};

export const ruleNameOf = (route: Route, rule: Rule): string =>
  rule.name ?? String((route.firstRule ?? 0) + route.rules.indexOf(rule));

export function choiceOf(section: string, route: Route, rule: Rule): string {
  return [section, kindOf(route), route.key, ruleNameOf(route, rule)].join("/");
}

export const useBackend = (choice: string): string =>
  `use_backend %[str(${choice}),set-var(txn.backend),field(1,/)]`;

/** Each share with the test of txn.dice that takes it, given that those before it have failed. */
export function rolls(shares: readonly Share[]): { share: Share; dice: string[] }[] {
  const total = shares.reduce((sum, { weight }) => sum + weight, 0);
  let bound = 0;
  return shares.map((share) => {
    bound += share.weight;
    return { share, dice: bound < total ? [`var(txn.dice),mod(${total}) -m int lt ${bound}`] : [] };
  });
}
