import type { Duplex } from "node:stream";

/** Closes each of two connections when the other closes. */
export function tie(one: Duplex, other: Duplex): void {
  follow(one, other);
  follow(other, one);
}

function follow(leader: Duplex, follower: Duplex): void {
  leader.on("error", () => follower.destroy());
  // Nothing reads from the follower now, so it would never see the end and close by itself.
  leader.on("close", () => follower.end(() => follower.destroy()));
}
