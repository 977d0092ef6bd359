import { z } from "zod";
import { checked } from "../../lib/checks";
import { quote, type Path, type Report } from "../../lib/faults";
import { definedOnly, isRecord, type Data } from "../../lib/merge";
import { parseShape, strictMap, suggest, text } from "../../lib/schema";
import { CATALOG, IMAGE_PLATFORMS, keyFor, type Catalog, type ImagesByPlatform } from "./os";

export interface WithImages {
  /** The settings without `catalog` and `os`, in which each `image` is text. */
  data: Data;
  /** Where the settings had what a path into `data` came from. */
  writtenAt(path: Path): Path;
}

export interface ImageOptions {
  /** Entries that lie between muster's and those of the settings' `catalog`. */
  catalog?: Catalog;
  /** The names that a map may have. Default: muster's own platforms. */
  platforms?: string[];
}

/** Turns `os` and a map under `image` into one platform's image. The settings have not been parsed yet. */
export function withImages(given: Data, platform: string, report: Report, options: ImageOptions = {}): WithImages {
  const { platforms = IMAGE_PLATFORMS } = options;
  const { catalog: own, ...data } = given;
  const catalogs = [readCatalog(own, ["catalog"], report, platforms), options.catalog ?? {}, CATALOG];
  const sources = new Map<string, Path>();

  const resolve = (layer: unknown, at: Path, isUsed: boolean = true): unknown => {
    if (!isRecord(layer) || (layer.os == null && !isRecord(layer.image))) return layer;
    const { os, image, ...rest } = layer;
    const chosen = (value: string, ...source: Path): Data => {
      sources.set(JSON.stringify([...at, "image"]), [...at, ...source]);
      return { ...rest, image: value };
    };
    if (image != null && !isRecord(image)) {
      report([...at, "os"], "cannot go with image; keep one of the two, or make image a map by platform");
      return { ...rest, image };
    }
    const images = parse(imageMap(platforms), image, [...at, "image"], report);
    const entries = os == null ? undefined : entriesOf(os, catalogs, [...at, "os"], report);
    const key = images && keyFor(images, platform);
    if (key) return chosen(images[key]!, "image", key);
    const [entry] = entries?.flatMap((it) => it[keyFor(it, platform) ?? ""] ?? []) ?? [];
    if (entry !== undefined) return chosen(entry, "os");
    if (isUsed && entries?.length) {
      const fix = `add one under catalog, or write image: { ${platform}: <image> } beside it`;
      report([...at, "os"], `${quote(os)} has no image for ${platform}; ${fix}`);
    } else if (isUsed && os == null && images) {
      report([...at, "image"], `has no image for ${platform}; add ${platform} to it, or write os beside it`);
    }
    return rest;
  };

  const machines = isRecord(data.machines) ? Object.entries(data.machines) : undefined;
  const needsDefault = machines?.some(([, machine]) => !isRecord(machine) || (machine.os ?? machine.image) == null);
  if ("defaults" in data) data.defaults = resolve(data.defaults, ["defaults"], needsDefault);
  if (machines) data.machines = Object.fromEntries(machines.map(([key, it]) => [key, resolve(it, ["machines", key])]));
  return { data, writtenAt: (path) => sources.get(JSON.stringify(path)) ?? path };
}

/** The same for a component's resolved arguments, before they are parsed. `subject` names the component in an error. */
export function argumentsWithImages(args: unknown, platform: string, subject: string): unknown {
  return isRecord(args) ? checked(subject, (report) => withImages(args, platform, report).data) : args;
}

export function readCatalog(given: unknown, at: Path, report: Report, platforms: string[] = IMAGE_PLATFORMS): Catalog {
  return (given != null && parse(z.record(z.string(), imageMap(platforms)), given, at, report)) || {};
}

function imageMap(platforms: string[]): z.ZodType<ImagesByPlatform> {
  return strictMap(Object.fromEntries(platforms.map((name) => [name, text.optional()]))).transform(
    (images) => definedOnly(images) as ImagesByPlatform,
  );
}

/** Undefined if it has a fault, so that nothing is also said to be missing from it. */
function parse<T>(schema: z.ZodType<T>, given: unknown, at: Path, report: Report): T | undefined {
  const { value, faults } = parseShape(schema, given);
  for (const { path, message } of faults) report([...at, ...path], message);
  return faults.length > 0 ? undefined : value;
}

/** What each catalog has under this name. */
function entriesOf(os: unknown, catalogs: Catalog[], at: Path, report: Report): ImagesByPlatform[] {
  const name = parse(text, os, at, report);
  if (name === undefined) return [];
  const entries = catalogs.flatMap((catalog) => (Object.hasOwn(catalog, name) ? [catalog[name]!] : []));
  if (entries.length > 0) return entries;
  const names = [...new Set(catalogs.toReversed().flatMap((catalog) => Object.keys(catalog)))];
  const hint = suggest(name, names);
  report(at, `${quote(name)} is not in the catalog; ${hint.endsWith("?") ? hint : `add it under catalog, or ${hint}`}`);
  return [];
}
