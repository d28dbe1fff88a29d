import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { connect } from "node:tls";
import { annotationOf } from "../api/annotations.ts";
import type { Node } from "../api/node.ts";
import type { KeyPair } from "../util/certificates.ts";
import { LineSplitter } from "../util/lines.ts";
import { type AgentRequest, type AnswerLine, answerLine, FLOWS_ENDPOINT } from "./protocol.ts";

const CONNECT_MS = 5000;
/** An agent sends a line every ten seconds. */
const SILENCE_MS = 30_000;
/** Far above a whole packet in base64, or a record with two Pods' labels. */
const MAX_LINE_BYTES = 4 * 2 ** 20;

export interface AgentEndpoint {
  host: string;
  port: number;
  fingerprint: string;
}

export function endpointOf(node: Node): AgentEndpoint | false {
  const [port, fingerprint] = annotationOf(node, FLOWS_ENDPOINT)?.split(" ") ?? [];
  const { address: host } = node.spec;
  return host !== undefined && fingerprint !== undefined && { host, port: Number(port), fingerprint };
}

/** Resolves once the agent has begun to answer. Each side knows the other by its certificate's fingerprint. */
export async function askAgent(
  { host, port, fingerprint }: AgentEndpoint,
  identity: KeyPair,
  question: AgentRequest,
  signal: AbortSignal,
): Promise<AsyncIterable<AnswerLine>> {
  signal.throwIfAborted();
  const socket = connect({ host, port, ...identity, rejectUnauthorized: false });
  const hangUp = (): void => void socket.destroy(new Error("its agent did not answer in time"));
  signal.addEventListener("abort", hangUp);
  socket.on("close", () => signal.removeEventListener("abort", hangUp)).setTimeout(CONNECT_MS, hangUp);
  await once(socket, "secureConnect");
  if (socket.getPeerCertificate().fingerprint256 !== fingerprint) {
    socket.destroy();
    throw new Error("the certificate there is not its agent's");
  }

  socket.setTimeout(SILENCE_MS);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request({ method: "POST", createConnection: () => socket }, resolve)
      .on("error", reject)
      .end(JSON.stringify(question));
  });
  if (response.statusCode !== 200) throw new Error(await text(response));
  return linesOf(response);
}

export async function* linesOf(response: Readable): AsyncGenerator<AnswerLine> {
  const chunks: AsyncIterable<Buffer> = response;
  const lines = new LineSplitter(MAX_LINE_BYTES);
  for await (const chunk of chunks)
    for (const line of lines.push(chunk)) if (line) yield answerLine.parse(JSON.parse(line));
}
