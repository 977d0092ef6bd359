const BINARY = ["", "Ki", "Mi", "Gi", "Ti"];
const DECIMAL = ["", "k", "M", "G", "T"];

/** Bytes in a Kubernetes quantity such as `4Gi` or `4G`, or undefined. */
export function parseBytes(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([KMGT]i|[kMGT])?$/.exec(text) ?? [];
  if (!amount) return undefined;
  return Number(amount) * (unit.endsWith("i") ? 1024 ** BINARY.indexOf(unit) : 1000 ** DECIMAL.indexOf(unit));
}

/** The largest unit that keeps the number whole. */
export function formatBytes(bytes: number): string {
  const whole = Math.ceil(bytes);
  const inUnits = (units: string[], base: number): string => {
    const power = units.findLastIndex((_, i) => whole % base ** i === 0);
    return `${whole / base ** power}${units[power]}`;
  };
  const [binary, decimal] = [inUnits(BINARY, 1024), inUnits(DECIMAL, 1000)];
  return binary.length <= decimal.length ? binary : decimal;
}

export function parseCpu(text: string): number | undefined {
  const [, amount, milli] = /^(\d+(?:\.\d+)?)(m?)$/.exec(text) ?? [];
  return amount ? Number(amount) / (milli ? 1000 : 1) : undefined;
}

export function formatCpu(cores: number): string {
  const millis = Math.max(1, Math.round(cores * 1000));
  return millis % 1000 === 0 ? String(millis / 1000) : `${millis}m`;
}

/** What is wrong with a size of memory or disk, if anything. */
export function sizeProblem(text: string): string | undefined {
  const [, amount, letter] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?b?)?$/i.exec(text) ?? [];
  const bytes = parseBytes(text);
  if (bytes !== undefined && bytes >= 1e6) return undefined;
  if (!amount || Number(amount) === 0) return "is not a size; write one such as 512Mi or 4Gi";
  if (!letter) return `has no unit, so it would mean bytes; write ${amount}${Number(amount) < 128 ? "Gi" : "Mi"}`;
  if (bytes !== undefined) return "is less than 1M; write a size such as 512Mi or 4Gi";
  return `has a unit that Kubernetes does not know; write ${amount}${letter.toUpperCase()}i`;
}
