// Run inside the lab. The API server is on the machine's loopback, and dials kubelets, webhooks and Services through this.

import { createServer } from "node:http";
import { connect } from "node:net";
import { tie } from "./tie.ts";

createServer()
  .on("connect", ({ url = "" }, client, head) => {
    const at = url.lastIndexOf(":");
    const target = connect({ host: url.slice(0, at), port: Number(url.slice(at + 1)), noDelay: true }, () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      target.write(head);
      target.pipe(client).pipe(target);
    });
    tie(client, target);
  })
  .listen(process.argv[2], () => console.log("listening"));
