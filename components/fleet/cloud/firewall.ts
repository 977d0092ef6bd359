import { isIP } from "node:net";
import { quote, type Report } from "../../../lib/faults";
import type { Env } from "../../../lib/process";

const VARIABLE = "MUSTER_SSH_ALLOW";

/** The ranges that SSH is open to, each in the form that a cloud stores. An address alone is a range of one. */
export function allowedRanges(given: string[] | undefined, env: Env, title: string, report: Report): string[] {
  const ranges = given ?? env[VARIABLE]?.split(/[\s,]+/).filter(Boolean) ?? [];
  if (ranges.length === 0) {
    const fix = `list the ranges that this machine connects from, such as [203.0.113.7/32], or set ${VARIABLE}`;
    report(["ssh", "allow"], `is ${given ? "empty" : "missing"}, and on ${title} SSH is open to nothing else; ${fix}`);
  }
  const sound = ranges.flatMap((range, i) => {
    const { cidr, problem } = readRange(range);
    if (problem && given) report(["ssh", "allow", i], `${quote(range)} ${problem}`);
    else if (problem) report(["ssh", "allow"], `${quote(range)} in ${VARIABLE} ${problem}`);
    return cidr ?? [];
  });
  return [...new Set(sound)];
}

function readRange(text: string): { cidr?: string; problem?: string } {
  const [, address = "", length] = /^([\da-f.:]+)(?:\/(0|[1-9]\d{0,2}))?$/i.exec(text) ?? [];
  const bits = { 4: 32, 6: 128 }[isIP(address)];
  const prefix = Number(length ?? bits);
  if (!bits || prefix > bits) return { problem: "is not a CIDR range; write one such as 203.0.113.0/24" };
  const value = numberOf(address);
  const start = (value >> BigInt(bits - prefix)) << BigInt(bits - prefix);
  const cidr = `${addressOf(start, bits)}/${prefix}`;
  if (start === value) return { cidr };
  return { problem: `does not start its range; write ${cidr} for the range, or ${address}/${bits} for one address` };
}

/** The URL parser writes an IPv6 address in its one shortest form. */
function shortest(ipv6: string): string {
  return new URL(`http://[${ipv6}]`).hostname.slice(1, -1);
}

function numberOf(address: string): bigint {
  if (isIP(address) === 4) return address.split(".").reduce((sum, part) => sum * 256n + BigInt(part), 0n);
  const [head = [], tail = []] = shortest(address)
    .split("::")
    .map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

function addressOf(value: bigint, bits: number): string {
  const hex = value.toString(16).padStart(bits / 4, "0");
  return bits === 32 ? Buffer.from(hex, "hex").join(".") : shortest(hex.match(/.{4}/g)!.join(":"));
}
