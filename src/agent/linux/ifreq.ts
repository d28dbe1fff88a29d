// What any socket can tell of the links in its namespace. See netdevice(7).

import { readCString } from "./bytes.ts";
import { check, ioctl } from "./libc.ts";

const SIOCGIF = { NAME: 0x8910, HWADDR: 0x8927, INDEX: 0x8933 };
const NAME_BYTES = 16;

function ifreq(name = ""): Buffer {
  const request = Buffer.alloc(40);
  request.write(name, 0, NAME_BYTES - 1, "latin1");
  return request;
}

export function linkIndex(fd: number, name: string): number | undefined {
  const request = ifreq(name);
  return ioctl(fd, SIOCGIF.INDEX, request) < 0 ? undefined : request.readInt32LE(NAME_BYTES);
}

export function linkName(fd: number, index: number): string | undefined {
  const request = ifreq();
  request.writeInt32LE(index, NAME_BYTES);
  return ioctl(fd, SIOCGIF.NAME, request) < 0 ? undefined : readCString(request);
}

export function linkMac(fd: number, name: string): Buffer {
  const request = ifreq(name);
  check(name, ioctl(fd, SIOCGIF.HWADDR, request));
  return request.subarray(NAME_BYTES + 2, NAME_BYTES + 8);
}
