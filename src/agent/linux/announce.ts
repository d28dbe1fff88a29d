import { close } from "node:fs";
import { familyOfText, ipBytes } from "../../util/ip/address.ts";
import { be16, join, socketAddress, u8, u16, u32 } from "./bytes.ts";
import { linkIndex, linkMac } from "./ifreq.ts";
import { AF, check, openSocket, SOCK, sendto, setOption } from "./libc.ts";

const ETH_P = { IP: 0x800, ARP: 0x806 };
const BROADCAST = Buffer.alloc(6, 0xff);
const IPPROTO = { IPV6: 41, ICMPV6: 58 };
const IPV6_MULTICAST = { HOPS: 18, LOOP: 19 };

/** A request for the sender's own address (RFC 5227). */
function gratuitousArp(ip: Buffer, mac: Buffer): Buffer {
  return join(be16(1), be16(ETH_P.IP), u8(6, 4), be16(1), mac, ip, BROADCAST, ip);
}

/** With the Override flag (RFC 4861, 7.2.6). The kernel fills in the checksum. */
function unsolicitedAdvertisement(ip: Buffer, mac: Buffer): Buffer {
  return join(u8(136, 0, 0, 0, 0x20, 0, 0, 0), ip, u8(2, 1), mac);
}

function withSocket(family: number, type: number, protocol: number, use: (fd: number) => void): void {
  const fd = openSocket(family, type, protocol);
  try {
    use(fd);
  } finally {
    // Closing a packet socket takes milliseconds.
    close(fd);
  }
}

/** Tells a link's neighbours that these addresses are at this machine now. */
export function announce(link: string, addresses: readonly string[]): void {
  const send = (fd: number, packet: Buffer, to: Buffer): number =>
    check(link, sendto(fd, packet, packet.length, 0, to, to.length));
  const [v4 = [], v6 = []] = ["IPv4", "IPv6"].map((family) =>
    addresses.filter((ip) => familyOfText(ip) === family).map(ipBytes),
  );
  if (v4.length > 0)
    withSocket(AF.PACKET, SOCK.DGRAM, 0, (fd) => {
      const index = linkIndex(fd, link) ?? 0;
      const all = join(u16(AF.PACKET), be16(ETH_P.ARP), u32(index), u8(0, 0, 0, 6), BROADCAST, u16(0));
      for (const ip of v4) send(fd, gratuitousArp(ip, linkMac(fd, link)), all);
    });
  if (v6.length > 0)
    withSocket(AF.INET6, SOCK.RAW, IPPROTO.ICMPV6, (fd) => {
      setOption(fd, IPPROTO.IPV6, IPV6_MULTICAST.HOPS, u32(255));
      setOption(fd, IPPROTO.IPV6, IPV6_MULTICAST.LOOP, u32(0));
      const all = socketAddress("ff02::1", 0, linkIndex(fd, link));
      for (const ip of v6) send(fd, unsolicitedAdvertisement(ip, linkMac(fd, link)), all);
    });
}
