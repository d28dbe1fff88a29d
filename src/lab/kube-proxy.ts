// Kubernetes' own kube-proxy, for nodes that share the machine's kernel.

import { IPV6_POD_RANGE, POD_RANGE } from "./guests/network.ts";

const TOOLS = "/run";

/** It runs in its node's network namespace, and may change nothing but the rules and flows there. */
export function kubeProxyCommand(
  programs: { kubeProxy: string; nft: string },
  node: string,
  kubeconfig: string,
): string[] {
  return [
    ["bwrap", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev"],
    ["--cap-drop", "ALL", "--cap-add", "CAP_NET_ADMIN", "--cap-add", "CAP_DAC_OVERRIDE"],
    // With more on its PATH, it would load kernel modules to clean up after its other modes.
    ["--tmpfs", TOOLS, "--symlink", programs.nft, `${TOOLS}/nft`, "--setenv", "PATH", TOOLS],
    ["--", programs.kubeProxy, `--kubeconfig=${kubeconfig}`, `--hostname-override=${node}`],
    ["--proxy-mode=nftables", `--cluster-cidr=${POD_RANGE},${IPV6_POD_RANGE}`, "--oom-score-adj=0"],
    // Zero leaves each of these sysctls alone.
    ["max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait"].map(
      (name) => `--conntrack-${name}=0`,
    ),
    ["--healthz-bind-address=127.0.0.1:10256", "--v=2"],
  ].flat();
}
