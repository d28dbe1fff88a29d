import type { Command } from "commander";
import { UsageError } from "../util/errors.ts";
import { addInspection, answer, type InspectionFlags, withCluster } from "./inspection.ts";

export function addWhoisCommand(program: Command): void {
  addInspection(program, "whois", {
    summary: "say who holds an address, or a port of a NAT address",
    namespace: "look for a private address only here",
    allNamespaces: "look for it everywhere (the default)",
    exitStatus: "if nobody does",
    examples: [
      "whois 203.0.113.2:17200",
      "whois '[2001:db8:113::1]:1024' -o json",
      "whois 10.0.1.5 -n shop",
      "whois 203.0.113.2:17200 --at 2026-01-31T14:05:09Z",
    ],
  })
    .argument("<address>", "IP or IP:PORT")
    .option("--at <time>", "say who held a public address then; give the time with its zone")
    .action(async (text: string, flags: InspectionFlags & { at?: string }) => {
      const { tryParseAddress } = await import("../util/ip/address.ts");
      const { splitPort } = await import("../inspect/explain/question.ts");
      const { host, port } = splitPort(text.trim().replace(/\/(tcp|udp)$/i, ""));
      const address = tryParseAddress(host);
      if (address === undefined)
        throw new UsageError(
          `"${text}" is not an address such as 203.0.113.2, 203.0.113.2:1024 or [2001:db8::1]:1024`,
        );

      const { whois } = await import("../inspect/whois.ts");
      const { whoisLines } = await import("../inspect/whois-lines.ts");
      const { parseMoment, whoisAt } = await import("../inspect/whois-past.ts");
      const moment = flags.at === undefined ? undefined : parseMoment(flags.at, Date.now());
      const result = await withCluster(flags, (reader) =>
        moment
          ? whoisAt(reader, address, port, moment)
          : whois(reader, address, port, flags.allNamespaces ? undefined : flags.namespace),
      );
      answer(flags, result, whoisLines(result), result.found);
    });
}
