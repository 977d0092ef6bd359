import { quote, type Report } from "../../../lib/faults";
import { under } from "../../../lib/checks";
import { ROLE_SPELLINGS, type Flavor, type WrittenFlavor } from "./schema";

const MINIMUMS = { vcpus: 1, ram: 1, disk: 0, ephemeral: 0, swap: 0 };
const MAX_INTEGER = 2 ** 31 - 1;
/** Nova's "printable" stops at the end of Unicode's first plane. */
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}\u{10000}-\u{10ffff}]/u;

export function pinnedId({ id }: Flavor): string | undefined {
  return id === "auto" ? undefined : id;
}

/** The same flavor in muster's spelling. */
export function respell(written: WrittenFlavor): Flavor {
  const spellings: Partial<Record<string, string>> = ROLE_SPELLINGS;
  const given = Object.entries(written).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [spellings[key] ?? key, value])) as Flavor;
}

/** Reports a fault of a flavor at its key as that was written. */
export function asWritten(flavors: WrittenFlavor[], report: Report): Report {
  return (path, message, code) => {
    const flavor = flavors[Number(path[1])];
    const [written] = spellingsIn(flavor).find(([, own]) => own === path[2]) ?? [];
    report(written ? path.with(2, written) : path, message, code);
  };
}

function spellingsIn(flavor: WrittenFlavor | undefined): [string, keyof Flavor][] {
  return Object.entries(ROLE_SPELLINGS).filter(([key]) => flavor?.[key as keyof WrittenFlavor] !== undefined);
}

/** Applies Nova's rules in advance: a replacement deletes the flavor first, so a late refusal would leave none. */
export function checkFlavors(written: WrittenFlavor[], report: Report): Flavor[] {
  const flavors = written.map(respell);
  flavors.forEach((flavor, i) => {
    const at = under(["flavors", i], asWritten(written, report));
    for (const [key, own] of spellingsIn(written[i])) {
      if (written[i]![own] !== undefined) at([key], `is another spelling of ${own}; keep one of the two`);
    }
    const earlier = flavors.slice(0, i);
    checkFlavor(flavor, at);
    // Nova's usual database does not tell capitals apart.
    if (earlier.some(({ name }) => name.toLowerCase() === flavor.name.toLowerCase())) {
      at(["name"], `${quote(flavor.name)} is listed twice; keep one`);
    }
    if (pinnedId(flavor) !== undefined && earlier.some(({ id }) => id === flavor.id)) {
      at(["id"], `${quote(flavor.id)} is the id of an earlier flavor; choose another`);
    }
  });
  return flavors;
}

function checkFlavor(flavor: Flavor, report: Report): void {
  const { name, id, rxtxFactor, description = "", extraSpecs = {} } = flavor;
  if (!/^\S(.{0,253}\S)?$/.test(name) || UNPRINTABLE.test(name)) {
    report(["name"], `${quote(name)} must be 1 to 255 printable characters, with no space at either end`);
  }
  if (id !== undefined && (!/^(?! )[\w. -]{1,255}(?<! )$/.test(id) || /^(\.\.?|detail)$/.test(id))) {
    report(["id"], `${quote(id)} is not a flavor's id; use letters, digits, ".", "_" and "-"`);
  }
  for (const [key, least] of Object.entries(MINIMUMS)) {
    const value = flavor[key as keyof typeof MINIMUMS];
    if (value !== undefined && (!Number.isInteger(value) || value < least || value > MAX_INTEGER)) {
      report([key], `${quote(value)} must be a whole number from ${least} to ${MAX_INTEGER}`);
    }
  }
  if (rxtxFactor !== undefined && !(rxtxFactor > 0 && rxtxFactor <= 3.4e38))
    report(["rxtxFactor"], `${quote(rxtxFactor)} must be above 0`);
  if (description.length > 65_535 || UNPRINTABLE.test(description)) {
    report(["description"], "must be one line of at most 65535 printable characters");
  }
  for (const [key, value] of Object.entries(extraSpecs)) {
    if (!/^[\w:. -]{1,255}$/.test(key)) {
      report(["extraSpecs", key], 'is not a valid key; use at most 255 letters, digits, ":", ".", "_" and "-"');
    }
    if (value.length > 255) {
      report(["extraSpecs", key], `${quote(value)} must be text of at most 255 characters`);
    }
  }
}
