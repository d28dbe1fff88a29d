import { z } from "zod";
import { clusterClaimRef } from "./ledger.ts";
import { MAX_NODE_INDEX } from "./limits.ts";
import type { ObjectOf } from "./schema/define.ts";
import { defineKind } from "./schema/define.ts";

export const NodeIndex = defineKind({
  name: "NodeIndex",
  plural: "nodeindexes",
  shortName: "nlindex",
  namespaced: false,
  role: "ledger",
  description: "The claim on one Node index. Its name is the index, so there cannot be a second.",
  spec: z.object({ claimRef: clusterClaimRef }),
  rules: [
    {
      cel: `self.metadata.name.matches('^[1-9][0-9]{0,4}$') && int(self.metadata.name) <= ${MAX_NODE_INDEX}`,
      holds: ({ metadata: { name } }) => /^[1-9]\d{0,4}$/.test(name) && Number(name) <= MAX_NODE_INDEX,
      message: `metadata.name must be a number from 1 to ${MAX_NODE_INDEX}`,
    },
  ],
  columns: [{ name: "Node", jsonPath: ".spec.claimRef.name" }],
});
export type NodeIndex = ObjectOf<typeof NodeIndex>;
