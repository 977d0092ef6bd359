import { createHash } from "node:crypto";
import { isRecord } from "./merge";

/** A short digest of JSON data that does not depend on the order of keys. */
export function digest(value: unknown, length: number = 8): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("hex").slice(0, length);
}

export function isDnsLabel(text: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

export function isLabelValue(text: string): boolean {
  return /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/.test(text);
}

export function isLabelKey(text: string): boolean {
  const [name = "", prefix, ...rest] = text.split("/").reverse();
  const prefixFits = prefix === undefined || (prefix.length <= 253 && prefix.split(".").every(isDnsLabel));
  return name !== "" && isLabelValue(name) && prefixFits && rest.length === 0;
}

/** As much of the text as fits in a DNS label, then the suffix. */
export function withSuffix(text: string, suffix: string, maxLength: number = 63): string {
  const stem = text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, maxLength - suffix.length - 1)
    .replace(/^-|-$/g, "");
  return stem ? `${stem}-${suffix}` : suffix;
}

/** The text itself when it is a DNS label. Otherwise it ends in its digest, so that different texts stay different. */
export function dnsLabel(text: string, maxLength: number = 63): string {
  // An accent may be typed as one character or as two.
  const composed = text.normalize();
  return isDnsLabel(text) && text.length <= maxLength ? text : withSuffix(composed, digest(composed), maxLength);
}

export function labelValue(text: string): string {
  return isLabelValue(text) ? text : dnsLabel(text);
}
