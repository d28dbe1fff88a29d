import type { Command } from "commander";
import { addInspection, answer, type InspectionFlags, withCluster } from "./inspection.ts";

export function addUpgradeCommand(program: Command): void {
  const upgrade = program.command("upgrade").description("prepare a cluster for this version");
  addInspection(upgrade, "check", {
    summary: "list the objects that an upgrade to this version will affect, and what to do",
    namespace: "report only what concerns this namespace",
    allNamespaces: "report everything (the default)",
    exitStatus: "if an object is affected",
    examples: [],
  })
    .addHelpText(
      "after",
      ["", " -n shop -o json"].map((flags) => `  ${program.name()} upgrade check${flags}`).join("\n"),
    )
    .action(async (flags: InspectionFlags) => {
      const { checkUpgrade, readCluster, upgradeLines } = await import("../inspect/upgrade/check.ts");
      const namespace = flags.allNamespaces ? undefined : flags.namespace;
      const report = checkUpgrade(await withCluster(flags, readCluster), namespace);
      answer(flags, report, upgradeLines(report), report.changes.length === 0);
    });
}
