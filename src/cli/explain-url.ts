import { UsageError } from "../util/errors.ts";
import { answer, type InspectionFlags, withCluster } from "./inspection.ts";

export interface UrlFlags extends InspectionFlags {
  request?: string;
  header?: string[];
  gateway?: string;
}

export async function explainUrl(url: string, flags: UrlFlags): Promise<void> {
  const { Gateway } = await import("../api/gateway-api.ts");
  const { parseRequest } = await import("../inspect/explain-url/request.ts");
  const { readGateways, servedBy } = await import("../inspect/explain-url/load.ts");
  const { answerLines, explainRequest } = await import("../inspect/explain-url/explain.ts");
  const request = parseRequest(url, flags.request, flags.header);

  await withCluster(flags, async (reader) => {
    const namespace = flags.namespace ?? reader.namespace;
    const { objects, isWhole } = await readGateways(reader, namespace);
    const gateways = objects
      .all(Gateway)
      .filter(({ metadata }) => metadata.namespace === (flags.namespace ?? metadata.namespace))
      .filter(({ metadata }) => metadata.name === (flags.gateway ?? metadata.name));
    if (flags.gateway !== undefined && gateways.length === 0)
      throw new UsageError(`there is no Gateway ${flags.gateway}`);

    const dialled = new URL(url).hostname.replace(/[[\]]/g, "");
    const atAddress = gateways.filter(({ status }) =>
      status?.addresses?.some(({ value }) => value === dialled),
    );
    const served = servedBy(objects, atAddress.length > 0 ? atAddress : gateways);
    const answers = served.flatMap((one) => explainRequest(one, request, objects) ?? []);
    const notes = [
      answers.length === 0 &&
        `No Gateway has a listener for ${request.scheme}://${request.host}:${request.port}.`,
      answers.length > 1 && "DNS decides which of these Gateways gets it. Choose one with -n and --gateway.",
      !isWhole && `Only the namespace ${namespace} was read. Routes of others may come first.`,
    ].filter((note) => note !== false);
    const isServed = answers.some(({ verdict }) => verdict === "served");
    answer(flags, { url, gateways: answers, notes }, answerLines(request, answers, notes), isServed);
  });
}
