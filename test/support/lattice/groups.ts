// The fake's calls for target groups and tags.

import { conflictIf, invalidIf, overQuotaIf } from "./store.ts";

const GROUP = "targetgroup";
/** In AWS's seconds. */
const [FIRST_CHECK, DRAIN] = [10, 20];

export const keyOf = ({ id, port }) => `${id}:${port}`;
const described = (store, group) => ({ ...group, serviceArns: store.usersOf(group) });

export function targetsIn(store, group) {
  for (const [key, { drainedAt }] of group.members) if (drainedAt <= Date.now()) group.members.delete(key);
  const statusOf = ({ id, drainedAt, checkedAt }) => {
    if (drainedAt) return "DRAINING";
    if (store.usersOf(group).length === 0) return "UNUSED";
    if (Date.now() < checkedAt) return "INITIAL";
    return store.sick?.has(id) ? "UNHEALTHY" : "HEALTHY";
  };
  return [...group.members.values()].map((one) => ({ id: one.id, port: one.port, status: statusOf(one) }));
}

function batchOf(store, id, { targets }) {
  invalidIf(targets.length === 0 || targets.length > 100, "1 to 100 targets");
  return store.active(GROUP, id);
}

export const GROUP_CALLS = [
  [
    "POST /targetgroups",
    "CreateTargetGroup",
    (store, body) => {
      invalidIf(body.type !== "IP" || !/^vpc-[\da-f]+$/.test(body.config.vpcIdentifier), "bad configuration");
      return store.add(GROUP, { ...body, members: new Map() });
    },
  ],
  [
    "GET /targetgroups",
    "ListTargetGroups",
    (store) => store.all(GROUP).map(({ config: _config, ...group }) => described(store, group)),
  ],
  ["GET /targetgroups/*", "GetTargetGroup", (store, _body, [id]) => described(store, store.find(GROUP, id))],
  [
    "PATCH /targetgroups/*",
    "UpdateTargetGroup",
    (store, body, [id]) => Object.assign(store.active(GROUP, id).config, body),
  ],
  [
    "DELETE /targetgroups/*",
    "DeleteTargetGroup",
    (store, _body, [id]) => {
      const group = store.find(GROUP, id);
      conflictIf(store.usersOf(group).length, "it is in use");
      conflictIf(targetsIn(store, group).length, "it has targets");
      return store.remove(group);
    },
  ],
  [
    "POST /targetgroups/*/listtargets",
    "ListTargets",
    (store, _body, [id]) => targetsIn(store, store.find(GROUP, id)),
  ],
  [
    "POST /targetgroups/*/registertargets",
    "RegisterTargets",
    (store, body, [id]) => {
      const { members } = batchOf(store, id, body);
      overQuotaIf(members.size + body.targets.length > store.quotas.targets, "Targets per target group");
      const isPrivate = (target) => target.id.startsWith("10.");
      const successful = body.targets.filter(isPrivate);
      for (const target of successful)
        members.set(keyOf(target), { ...target, checkedAt: store.after(FIRST_CHECK) });
      const unsuccessful = body.targets
        .filter((one) => !isPrivate(one))
        .map((one) => ({ ...one, failureMessage: "not in the VPC" }));
      return { successful, unsuccessful };
    },
  ],
  [
    "POST /targetgroups/*/deregistertargets",
    "DeregisterTargets",
    (store, body, [id]) => {
      const { members } = batchOf(store, id, body);
      for (const known of body.targets.flatMap((one) => members.get(keyOf(one)) ?? []))
        known.drainedAt ??= store.after(DRAIN);
      return { successful: body.targets, unsuccessful: [] };
    },
  ],
  [
    "GET /tags/*",
    "ListTagsForResource",
    (store, _body, [arn]) => ({ tags: store.find(undefined, arn).tags }),
  ],
  [
    "POST /tags/*",
    "TagResource",
    (store, { tags }, [arn]) => ({ tags: Object.assign(store.find(undefined, arn).tags, tags) }),
  ],
];
