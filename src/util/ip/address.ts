import { isIPv4, isIPv6 } from "node:net";
import ipaddr from "ipaddr.js";

export const FAMILIES = ["IPv4", "IPv6"] as const;
export type Family = (typeof FAMILIES)[number];

/** Both families share one number line, far apart, so one interval set can hold both. */
export type Address = bigint;

const IPV6_START = 1n << 128n;
const MAPPED_IPV4_PREFIX = 0xffffn;

export function familyOf(address: Address): Family {
  return address < IPV6_START ? "IPv4" : "IPv6";
}

/** The family of a valid address or prefix. */
export function familyOfText(text: string): Family {
  return text.includes(":") ? "IPv6" : "IPv4";
}

export function bitsOf(family: Family): number {
  return family === "IPv4" ? 32 : 128;
}

/** Accepts exactly what the API server's `isIP` accepts: no leading zeros, short forms, zones or mapped IPv4. */
export function tryParseAddress(text: string): Address | undefined {
  if (isIPv4(text)) return BigInt(text.split(".").reduce((value, octet) => value * 256 + Number(octet), 0));
  if (!isIPv6(text) || text.includes("%")) return undefined;
  const value = fromParts(ipaddr.IPv6.parse(withHexTail(text)).parts, 16n);
  return value >> 32n === MAPPED_IPV4_PREFIX ? undefined : IPV6_START + value;
}

export function parseAddress(text: string): Address {
  const address = tryParseAddress(text);
  if (address === undefined) throw new Error(`${JSON.stringify(text)} is not an IP address`);
  return address;
}

/** The canonical form: dotted decimal, or RFC 5952. */
export function formatAddress(address: Address): string {
  if (familyOf(address) === "IPv4")
    return [24, 16, 8, 0].map((shift) => (Number(address) >>> shift) & 0xff).join(".");
  return new ipaddr.IPv6(toParts(address, 8, 16n)).toRFC5952String();
}

export function canonicalAddress(text: string): string {
  return formatAddress(parseAddress(text));
}

/** A valid address in network byte order. */
export function ipBytes(text: string): Buffer {
  const isV4 = familyOfText(text) === "IPv4";
  return Buffer.from(isV4 ? text.split(".").map(Number) : ipaddr.IPv6.parse(withHexTail(text)).toByteArray());
}

/** The canonical form of 4 or 16 bytes. */
export function readIP(bytes: Buffer): string {
  return bytes.length === 4 ? bytes.join(".") : new ipaddr.IPv6([...bytes]).toRFC5952String();
}

/** The address as an object name. IPv6 is written in full, since a name cannot hold `:` or end in `-`. */
export function addressName(address: Address): string {
  if (familyOf(address) === "IPv4") return formatAddress(address);
  const groups = toParts(address, 8, 16n);
  return groups.map((group) => group.toString(16).padStart(4, "0")).join("-");
}

/** False for the unspecified, loopback, link-local, multicast and broadcast addresses. */
export function isUnicast(address: Address): boolean {
  if (familyOf(address) === "IPv4" && address >> 24n === 0n) return address !== 0n;
  const range = ipaddr.parse(formatAddress(address)).range();
  return !["unspecified", "loopback", "linkLocal", "multicast", "broadcast"].includes(range);
}

export function isUnspecified(address: Address): boolean {
  return address === 0n || address === IPV6_START;
}

// ipaddr.js would read ::1.2.3.4 as ::ffff:1.2.3.4.
function withHexTail(text: string): string {
  if (!text.includes(".")) return text;
  const tailAt = text.lastIndexOf(":") + 1;
  const groups = toParts(parseAddress(text.slice(tailAt)), 2, 16n);
  return text.slice(0, tailAt) + groups.map((group) => group.toString(16)).join(":");
}

function fromParts(parts: number[], width: bigint): bigint {
  return parts.reduce((value, part) => (value << width) | BigInt(part), 0n);
}

function toParts(value: bigint, count: number, width: bigint): number[] {
  const mask = (1n << width) - 1n;
  return Array.from({ length: count }, (_, at) => Number((value >> (width * BigInt(count - 1 - at))) & mask));
}
