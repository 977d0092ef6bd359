/** A resource of which a ResourceQuota has too little left. The amounts are as the API server wrote them. */
export interface Shortfall {
  resource: string;
  requested: string;
  limit: string;
}

const REFUSAL = /exceeded quota: \S+ requested: (\S+), used: \S+, limited: (\S+)/;
const FACTORS: Record<string, number> = { "": 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 };

/** Reads the API server's refusal, which has these figures only in its text. */
export function shortfallsIn(refusal: string): Shortfall[] {
  const [, requested = "", limited = ""] = REFUSAL.exec(refusal) ?? [];
  const pairs = (list: string): [string, string][] =>
    [...list.matchAll(/([^,=]+)=([\d.]+[A-Za-z]*)/g)].map(([, resource, amount]) => [resource!, amount!]);
  const limits = new Map(pairs(limited));
  return pairs(requested).flatMap(([resource, amount]) => {
    const limit = limits.get(resource);
    return limit ? [{ resource, requested: amount, limit }] : [];
  });
}

/** Whether the request would be refused in an empty namespace too, so that no retry can succeed. */
export function exceedsWholeQuota({ requested, limit }: Shortfall): boolean {
  return amountOf(requested) > amountOf(limit);
}

/** The value of a quantity of any resource. It is NaN for anything else, which makes every comparison false. */
export function amountOf(quantity: string): number {
  const [, digits, unit = "", binary] = /^([\d.]+)([A-Za-z]?)(i?)$/.exec(quantity) ?? [];
  return Number(digits) * (binary ? 1024 ** ("KMGTP".indexOf(unit) + 1 || NaN) : (FACTORS[unit] ?? NaN));
}
