// How the API server, on the machine's loopback, reaches the stand-ins inside their nodes.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { issue, newAuthority } from "../../util/certificates.ts";

/** Netloom reads a Node's InternalIP, so the way for the API server is under another type. */
export const KUBELET_ADDRESS = { type: "InternalDNS", address: "127.0.0.1" };

/** In the sandbox's own /run. */
export const kubeletSocket = (node: string): string => `/run/kubelet-${node}.sock`;
export const KUBELET_AUTHORITY = "kubelet-clients.crt";

export const kubeletFlags = (dir: string): string[] => [
  `--kubelet-client-certificate=${join(dir, "kubelet-client.crt")}`,
  `--kubelet-client-key=${join(dir, "kubelet-client.key")}`,
  `--kubelet-preferred-address-types=${KUBELET_ADDRESS.type}`,
];

/** Every user of the machine can dial loopback, so only the API server gets a certificate that the stand-ins trust. */
export async function writeKubeletCredentials(dir: string): Promise<void> {
  const authority = await newAuthority("netloom-lab-kubelets");
  const { cert, key } = await issue(authority, { subject: "CN=kube-apiserver", usage: "clientAuth" });
  const files = {
    [KUBELET_AUTHORITY]: authority.cert,
    "kubelet-client.crt": cert,
    "kubelet-client.key": key,
  };
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(dir, name), content, { mode: 0o600 });
}
