// Run inside a namespace: listens on a local address there, hands the socket to its parent, and ends.

import { createServer } from "node:net";

const server = createServer().listen(Number(process.argv[3]), process.argv[2], () => {
  process.send?.("listening", server, () => process.exit());
});
