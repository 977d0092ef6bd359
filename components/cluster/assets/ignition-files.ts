import { unescapeBuffer } from "node:querystring";
import { gunzipSync } from "node:zlib";
import { isRecord, type Data } from "../../../lib/merge";
import { listAt, textAt, valueAt } from "./values";

declare module "querystring" {
  /** Percent-decodes to bytes. Node exports it, and its types leave it out. */
  function unescapeBuffer(text: string): Buffer;
}

/** A file's text, or why it cannot be had. The reason never quotes the content. */
export type Content = { text: string } | { problem: string };

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_NESTING = 10;

/** The wanted files that an Ignition config of version 3 writes, by path. Nothing is fetched. */
export function filesOf(config: unknown, isWanted: (path: string) => boolean): Map<string, Content> {
  const files = new Map<string, Content>();
  for (const [path, { contents, appended }] of entriesOf(config, 0)) {
    if (!isWanted(path)) continue;
    const parts = [contents, ...appended].filter((part) => textAt(part, "source") !== undefined).map(decode);
    const problem = parts.find((part) => typeof part === "string");
    files.set(path, problem ? { problem } : { text: Buffer.concat(parts as Buffer[]).toString("utf8") });
  }
  return files;
}

interface Entry {
  contents: unknown;
  appended: unknown[];
}

/** As in Ignition, `replace` takes the whole config's place, and a merged config wins over its parent. */
function entriesOf(config: unknown, depth: number): Map<string, Entry> {
  const nested = (resource: unknown): Data | undefined => (depth < MAX_NESTING ? embeddedConfig(resource) : undefined);
  const replacement = nested(valueAt(config, "ignition.config.replace"));
  if (replacement) return entriesOf(replacement, depth + 1);
  const entries = new Map<string, Entry>();
  for (const file of listAt(config, "storage.files"))
    entries.set(textAt(file, "path") ?? "", { contents: valueAt(file, "contents"), appended: listAt(file, "append") });
  for (const resource of listAt(config, "ignition.config.merge")) {
    for (const [path, child] of entriesOf(nested(resource), depth + 1)) {
      const parent = entries.get(path);
      entries.set(path, {
        contents: textAt(child.contents, "source") === undefined ? parent?.contents : child.contents,
        appended: [...(parent?.appended ?? []), ...child.appended],
      });
    }
  }
  return entries;
}

function embeddedConfig(resource: unknown): Data | undefined {
  const bytes = decode(resource);
  return typeof bytes === "string" ? undefined : parseJson(bytes.toString("utf8"));
}

/** Undefined unless the text is a JSON object. The parser's error is dropped, since it would quote the text. */
export function parseJson(text: string): Data | undefined {
  try {
    const config: unknown = JSON.parse(text);
    return isRecord(config) ? config : undefined;
  } catch {
    return undefined;
  }
}

/** The bytes of a resource whose source is a data URL (RFC 2397), or else the problem. */
function decode(resource: unknown): Buffer | string {
  const source = textAt(resource, "source") ?? "";
  const [head] = /^data:[^,]*,/i.exec(source) ?? [];
  if (!head) return "is not inside the file, but at a URL";
  const payload = unescapeBuffer(source.slice(head.length));
  const bytes = /;\s*base64,$/i.test(head) ? Buffer.from(payload.toString("latin1"), "base64") : payload;
  const compression = textAt(resource, "compression");
  if (compression === undefined) return bytes;
  if (compression !== "gzip") return "has a compression other than gzip";
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_BYTES });
  } catch {
    return "is marked as gzip, and cannot be unpacked";
  }
}
