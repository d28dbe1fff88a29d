// Runs in a workload. For each line "HOST PATH" of its input, it prints when every proxy has answered that with 200.

import { get } from "node:http";
import { createInterface } from "node:readline";
import { pollUntil } from "../../src/util/async.ts";

const proxies = process.argv.slice(2);

function isServed(proxy: string, host: string, path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const request = get({ host: proxy, path, headers: { host, "x-bench": "yes" }, agent: false });
    request.on("response", (response) => resolve(response.resume().statusCode === 200));
    request.on("error", () => resolve(false));
  });
}

for await (const line of createInterface(process.stdin)) {
  const [host = "", path = ""] = line.split(" ");
  const served = (proxy: string): Promise<boolean> =>
    pollUntil(`${proxy} to serve ${path}`, () => isServed(proxy, host, path), { intervalMs: 10 });
  await Promise.all(proxies.map(served));
  console.log(Date.now());
}
