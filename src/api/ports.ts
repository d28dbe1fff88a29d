import { z } from "zod";
import { port } from "./schema/names.ts";
import { type Rule, withRules } from "./schema/rules.ts";

export const rangeInOrder: Rule<{ port?: number; endPort?: number }> = {
  cel: "!has(self.endPort) || (has(self.port) && self.endPort >= self.port)",
  holds: ({ port: first, endPort }) => endPort === undefined || (first !== undefined && endPort >= first),
  message: "needs a port, and must not be below it",
  field: "endPort",
};

export const MAX_BALANCER_PORTS = 128;

export const balancedProtocol = z.enum(["TCP", "UDP"]);

const balancerPort = withRules(
  z.object({
    protocol: balancedProtocol.default("TCP").describe("The protocol."),
    port: port.describe("The port, or the first of a range."),
    endPort: port.optional().describe("The last port of the range."),
    targetPort: port.optional().describe("The port on the backends. Defaults to the one that was dialled."),
  }),
  rangeInOrder,
  {
    cel: "!has(self.endPort) || !has(self.targetPort)",
    holds: ({ endPort, targetPort }) => endPort === undefined || targetPort === undefined,
    message: "cannot be used with endPort",
    field: "targetPort",
  },
);

export const balancerPorts = withRules(z.array(balancerPort).max(MAX_BALANCER_PORTS), {
  // Of two ranges that overlap, one starts inside the other.
  cel: `self.all(a, self.exists_one(b,
    a.protocol == b.protocol && b.port <= a.port && a.port <= (has(b.endPort) ? b.endPort : b.port)))`,
  holds: (ports) =>
    ports.every(
      (a) =>
        ports.filter((b) => a.protocol === b.protocol && b.port <= a.port && a.port <= (b.endPort ?? b.port))
          .length === 1,
    ),
  message: "must not overlap one another",
});

export const balancerType = z.enum(["Public", "Internal"]);

export const MAX_BALANCER_ADDRESSES = 16;
