import { randomBytes } from "node:crypto";
import { closeSync } from "node:fs";
import { familyOfText } from "../../util/ip/address.ts";
import { ADDRESS_FAMILY, be16, join, socketAddress, u8, u32 } from "./bytes.ts";
import { bind, check, openSocket, recv, SOCK, SOL_SOCKET, sendto, setOption } from "./libc.ts";

const ICMP = {
  IPv4: { protocol: 1, request: 8, reply: 0, filterLevel: 255, filterBytes: 4 },
  IPv6: { protocol: 58, request: 128, reply: 129, filterLevel: 58, filterBytes: 32 },
};
const SO_RCVBUF = 8;
const ICMP_FILTER = 1;
/** So that a flood of replies cannot keep the agent reading. */
const MAX_READS = 1024;

/** RFC 1071. For IPv6 the kernel replaces it. */
function checksum(bytes: Buffer): Buffer {
  let sum = 0;
  for (const [at, byte] of bytes.entries()) sum += at % 2 === 0 ? byte << 8 : byte;
  return be16(~(sum % 0xffff));
}

/** Sends ICMP echo requests from one of this machine's addresses. */
export class Pinger {
  readonly #fd: number;
  readonly #icmp: (typeof ICMP)["IPv4"];
  /** Each request carries it and then the peer's address, so only who has seen a request can answer it. */
  readonly #secret = randomBytes(12);
  readonly #received = Buffer.alloc(256);

  constructor(source: string) {
    const family = familyOfText(source);
    this.#icmp = ICMP[family];
    const { protocol, reply, filterLevel, filterBytes } = this.#icmp;
    this.#fd = openSocket(ADDRESS_FAMILY[family], SOCK.RAW, protocol);
    const blocked = Buffer.alloc(filterBytes, 0xff);
    blocked[reply >> 3] = ~(1 << (reply & 7));
    setOption(this.#fd, filterLevel, ICMP_FILTER, blocked);
    // All replies of a round wait there. The kernel caps this at rmem_max.
    setOption(this.#fd, SOL_SOCKET, SO_RCVBUF, u32(4 * 2 ** 20));
    const address = socketAddress(source);
    check(source, bind(this.#fd, address, address.length));
  }

  /** A request that cannot be sent is one more that gets no reply. */
  send(address: string): void {
    const [type, payload] = [u8(this.#icmp.request, 0), join(this.#secret, Buffer.from(address))];
    const [packet, to] = [join(type, checksum(join(type, payload)), payload), socketAddress(address)];
    sendto(this.#fd, packet, packet.length, 0, to, to.length);
  }

  /** The addresses that have replied since the last call. */
  replies(): Set<string> {
    const heard = new Set<string>();
    for (let reads = 0; reads < MAX_READS; reads++) {
      const length = recv(this.#fd, this.#received, this.#received.length, 0);
      if (length < 0) break;
      const at = this.#received.subarray(0, length).indexOf(this.#secret);
      if (at >= 0) heard.add(this.#received.toString("latin1", at + this.#secret.length, length));
    }
    return heard;
  }

  close(): void {
    closeSync(this.#fd);
  }
}
