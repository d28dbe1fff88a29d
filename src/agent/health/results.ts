import { view } from "../../kube/view.ts";

/** Whether each backend on this node passes its health check. One without a result yet is absent. */
export const checkResults = view<boolean>("results of health checks");

export const checkKey = (network: string, balancer: string, backend: string): string =>
  `${network} ${balancer} ${backend}`;
