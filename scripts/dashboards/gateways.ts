import { dashboard, figure, filter, graph, rate } from "./panels.ts";

const WHERE = 'namespace=~"$namespace", gateway=~"$gateway"';
const ROUTE = "{{kind}} {{route_namespace}}/{{route}}";
const byRoute = (metric: string, more = ""): string =>
  `sum by (kind, route_namespace, route) (${rate(`netloom_proxy_route_${metric}_total{${WHERE}${more}}`)})`;
const byGateway = (series: string): string => `sum by (namespace, gateway) (${series})`;

const filters = [
  filter("namespace", "Namespace", "netloom_gateway_programmed"),
  filter("gateway", "Gateway", "netloom_gateway_programmed"),
];

export const gateways = dashboard("Gateways", filters, {
  Overview: [
    figure({
      title: "Gateways not programmed",
      description: "Their condition Programmed says why.",
      queries: { gateways: `sum(1 - netloom_gateway_programmed{${WHERE}})` },
      badFrom: 1,
    }),
    figure({
      title: "Ready proxies",
      description: "They get new connections.",
      queries: { proxies: `sum(netloom_gateway_proxies{${WHERE}})` },
      goodFrom: 1,
    }),
    figure({
      title: "Proxies behind",
      description: "They serve an earlier configuration.",
      queries: { proxies: `sum(1 - netloom_proxy_config_current{${WHERE}})` },
      badFrom: 1,
    }),
    figure({
      title: "Routes",
      description: "Accepted, of all kinds.",
      queries: { routes: `sum(netloom_gateway_routes{${WHERE}})` },
    }),
  ],
  Gateways: [
    graph({
      title: "Responses",
      description: "By class of status, those that match no route included.",
      unit: "reqps",
      queries: { "{{code}}": `sum by (code) (${rate(`netloom_proxy_responses_total{${WHERE}}`)})` },
    }),
    graph({
      title: "Open connections",
      description: "A proxy takes 20,000.",
      queries: { "{{namespace}}/{{gateway}}": byGateway(`netloom_proxy_connections{${WHERE}}`) },
    }),
  ],
  Routes: [
    graph({
      title: "Requests",
      description: "The ten busiest routes.",
      unit: "reqps",
      queries: { [ROUTE]: `topk(10, ${byRoute("responses")})` },
    }),
    graph({
      title: "Share of 5xx responses",
      description: "The ten worst routes. netloom explain URL names the cause of the proxy's own.",
      unit: "percentunit",
      queries: { [ROUTE]: `topk(10, ${byRoute("responses", ', code="5xx"')} / ${byRoute("responses")})` },
    }),
    graph({
      title: "Mean time until the backend answers",
      description: "The ten slowest routes.",
      unit: "s",
      queries: { [ROUTE]: `topk(10, ${byRoute("backend_seconds")} / ${byRoute("responses")})` },
    }),
    graph({
      title: "New connections",
      description: "The ten busiest TLS, TCP and UDP routes.",
      unit: "cps",
      queries: { [ROUTE]: `topk(10, ${byRoute("connections")})` },
    }),
  ],
});
