import { NETWORK } from "../../api/annotations.ts";
import { Service } from "../../api/workloads.ts";
import { pollUntil } from "../../util/async.ts";
import type { Cluster } from "../cluster.ts";
import type { Guide } from "./guide.ts";

const TENANTS = ["red", "blue"];

export async function showApplication(guide: Guide, cluster: Cluster): Promise<void> {
  guide.heading("Two tenants run one unmodified application, each in a Network of its own.");
  for (const name of TENANTS) {
    await guide.kubectl(`create namespace ${name}`);
    await guide.kubectl(`label namespace ${name} ${NETWORK}=main`);
    await cluster.kubectl(["wait", "--for=create", `--namespace=${name}`, "serviceaccount/default"]);
    await guide.apply("apps", name);
  }
  const fetchFrom = (namespace: string, pod: string, host: string): Promise<string | undefined> =>
    cluster
      .kubectl([
        "exec",
        `--namespace=${namespace}`,
        pod,
        `--container=${pod}`,
        "--",
        "curl",
        "-sf",
        "-m1",
        host,
      ])
      .then(
        (answer) => answer.trim(),
        () => undefined,
      );
  for (const name of TENANTS)
    guide.say(
      `${name}/web calls its Service db: ${await pollUntil("db", () => fetchFrom(name, "web", "db"))}`,
    );

  guide.heading("Kubernetes' NetworkPolicy holds, and neither tenant can find or reach the other.");
  await cluster.kubectl(["wait", "--for=condition=Ready", "--namespace=red", "pod/batch"]);
  const { clusterIP = "" } = (await guide.get(Service, "blue/db")).spec;
  for (const [pod, host, what] of [
    ["batch", "db", "its own db"],
    ["web", "db.blue", "blue's db by name"],
    ["web", clusterIP, `blue's db at ${clusterIP}`],
  ] as const)
    guide.say(`red/${pod} calls ${what}: ${(await fetchFrom("red", pod, host)) ?? "no answer"}`);
}
