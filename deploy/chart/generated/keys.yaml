# Generated from src/workloads/known-keys.ts by `npm run generate`.
Pod:
  - annotation netloom.dev/network
  - annotation netloom.dev/subnet
  - annotation netloom.dev/ips
  - annotation netloom.dev/public-ip
  - annotation netloom.dev/network-namespace
  - annotation netloom.dev/cluster-access
  - annotation netloom.dev/api-access
  - annotation netloom.dev/cluster-ports
  - label netloom.dev/proxy-of
  - label netloom.dev/runtime
Service:
  - annotation netloom.dev/network
  - annotation netloom.dev/subnet
  - annotation netloom.dev/ips
  - annotation netloom.dev/public-ip
  - annotation netloom.dev/internal
  - annotation netloom.dev/pool
  - annotation netloom.dev/health-path
  - label netloom.dev/owner
  - label netloom.dev/role
  - label netloom.dev/proxy-of
  - label netloom.dev/runtime
Namespace:
  - annotation netloom.dev/cluster-services
  - label netloom.dev/network
  - label netloom.dev/network-namespace
  - label netloom.dev/cluster-access
  - label netloom.dev/aws
