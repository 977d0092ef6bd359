import { badInput, MusterError } from "../../../lib/errors";
import { isRecord, type Data } from "../../../lib/merge";
import { gunzip } from "../../../lib/text";
import { parseAsCloudInit, writeCloudConfig } from "./cloud-config";
import { contentOf, headerOf, leavesOf, readPart, textPart, typeOf, type MimePart, type PlacedPart } from "./mime";
import { withBooleans } from "./switches";
import { fitsVersion1, scriptAsConfig } from "./version-1";

/** What muster can tell of one part of the user's data. */
interface Reading {
  /** Whether it sets keys of the cloud-config: as one document, as a JSON patch, or through further parts. */
  sets?: "document" | "patch" | "indirectly";
  /** Those of its cloud-configs, or of their keys, that are known before the guest boots. */
  configs: Data[];
}

export interface UserPart extends Reading {
  mime: MimePart;
}

/** One `cloudInit` of the user's. */
export interface UserData {
  parts: UserPart[];
  /** If it was given as a map. */
  map?: Data;
  fitsVersion1: boolean;
  /** Everything in it. If it fits version 1, this is the cloud-config that is merged there. */
  contents: Data;
}

type Place = (line: number) => string;

/** By how the text starts. A start comes before those that it begins with. */
const TYPES = Object.entries({
  "#!": "text/x-shellscript",
  "#cloud-boothook": "text/cloud-boothook",
  "#cloud-config-archive": "text/cloud-config-archive",
  "#cloud-config-jsonp": "text/cloud-config-jsonp",
  "#cloud-config": "text/cloud-config",
  "#include-once": "text/x-include-once-url",
  "#include": "text/x-include-url",
  "#part-handler": "text/part-handler",
  "## template: jinja": "text/jinja2",
});

function typeByStart(text: string): string | undefined {
  const start = text.trimStart().slice(0, 30).toLowerCase();
  return TYPES.find(([prefix]) => start.startsWith(prefix))?.[1];
}

/** User data in any form that cloud-init takes, or what is wrong with it. No message quotes it: it may hold secrets. */
export function readUserData(given: string | Data): UserData | string {
  try {
    return typeof given === "string" ? readText(given) : readMap(given);
  } catch (error) {
    if (error instanceof MusterError) return error.message;
    throw error;
  }
}

function readMap(given: Data): UserData {
  const map = withBooleans(given);
  return { ...asCloudConfig(given, writeCloudConfig(map)), map };
}

function asCloudConfig(config: Data, text: string): UserData {
  checkLists(config);
  const part: UserPart = { mime: textPart("text/cloud-config", text), sets: "document", configs: [config] };
  return {
    // cloud-init warns of a cloud-config that has only comments.
    parts: Object.keys(config).length > 0 ? [part] : [],
    fitsVersion1: fitsVersion1(config),
    contents: config,
  };
}

function readText(text: string): UserData {
  const place: Place = (line) => `its line ${line}`;
  if (/^## *template:/i.test(text) && !typeByStart(text))
    throw badInput('is a template that cloud-init would ignore; make its line 1 "## template: jinja"');
  const message = readPart(text);
  if (!typeByStart(text) && (headerOf(message, "content-type") ?? headerOf(message, "mime-version")) !== undefined)
    return readMessage(message);

  const type = typeByStart(text) ?? "text/cloud-config";
  if (type === "text/cloud-config") {
    const { value, needsRewriting } = parseAsCloudInit(text, place);
    const config = asConfig(value, place);
    return asCloudConfig(config, needsRewriting ? writeCloudConfig(config) : text);
  }
  const parts = [{ mime: textPart(type, text), ...read(type, text, place) }];
  if (text.startsWith("#!")) return { parts, fitsVersion1: true, contents: scriptAsConfig(text) };
  const earlier = /^\s/.test(text) ? readAsVersion1(text) : undefined;
  return { parts, fitsVersion1: Boolean(earlier), contents: earlier ?? { text, configs: parts[0]!.configs } };
}

/** To version 1, a form's first line is a comment if white space comes before it. */
function readAsVersion1(text: string): Data | undefined {
  try {
    const config = checkLists(asConfig(parseAsCloudInit(text, String).value, String));
    return fitsVersion1(config) ? config : undefined;
  } catch {
    return undefined;
  }
}

function readMessage(message: PlacedPart): UserData {
  const texts: string[] = [];
  const parts = leavesOf(message).map((part): UserPart => {
    const { headers, body, linesBefore } = part;
    const where = `the part at its line ${linesBefore + 1}`;
    const declared = typeOf(part);
    const isCompressed = /^application\/(x-)?(g(un)?zip|compress)/.test(declared);
    const bytes = isCompressed ? gunzip(contentOf(part)) : contentOf(part);
    if (!bytes) throw badInput(`cannot be read: ${where} is not gzip data of at most 1 MiB; compress it again`);
    const text = bytes.toString();
    texts.push(body, ...(text === body || text.includes("\0") ? [] : [text]));
    const goesByStart = isCompressed || ["text/plain", "text/x-not-multipart", "text/x-shellscript"].includes(declared);
    const place: Place = (line) => (text === body ? `its line ${linesBefore + line}` : `line ${line} of ${where}`);
    return { mime: { headers, body }, ...read((goesByStart && typeByStart(text)) || declared, text, place) };
  });
  return { parts, fitsVersion1: false, contents: { texts, configs: parts.flatMap(({ configs }) => configs) } };
}

function read(type: string, text: string, place: Place): Reading {
  switch (type) {
    case "text/cloud-config":
      return { sets: "document", configs: [checkLists(asConfig(parseAsCloudInit(text, place).value, place))] };
    case "text/jinja2":
      return readTemplate(text, place);
    case "text/cloud-config-archive":
      return { sets: "indirectly", configs: readArchive(text, place) };
    case "text/cloud-config-jsonp":
      if (!isJsonList(text.trimStart().replace("#cloud-config-jsonp", "")))
        throw badInput(`is not a JSON patch after ${place(1)}; write a list of operations in JSON`);
      return { sets: "patch", configs: [] };
    case "text/x-include-url":
    case "text/x-include-once-url":
      return { sets: "indirectly", configs: [] };
    default:
      return { configs: [] };
  }
}

function asConfig(value: unknown, place: Place): Data {
  const config = value ?? {};
  if (isRecord(config)) return config;
  throw badInput(`must be a #cloud-config map, or name another form at ${place(1)}, such as #!/bin/sh`);
}

function checkLists(config: Data): Data {
  const notList = ["mounts", "fs_setup"].find((key) => !Array.isArray(config[key] ?? []));
  // Text and a map are older spellings of `users`.
  const key = notList ?? (["number", "boolean"].includes(typeof config.users) ? "users" : undefined);
  if (key) throw badInput(`${key} must be a list, so that muster can add to it`);
  return config;
}

function isJsonList(text: string): boolean {
  try {
    return Array.isArray(JSON.parse(text));
  } catch {
    return false;
  }
}

function readArchive(text: string, place: Place): Data[] {
  const { value } = parseAsCloudInit(text, place);
  if (!Array.isArray(value)) throw badInput(`is not an archive after ${place(1)}; write a list of parts`);
  return value.flatMap((entry: unknown, i) => {
    const { content, type } = isRecord(entry) ? entry : { content: entry, type: undefined };
    if (typeof content !== "string" || (type ?? typeByStart(content) ?? "text/cloud-config") !== "text/cloud-config")
      return [];
    const config = parseAsCloudInit(content, (line) => `line ${line} of the archive's entry ${i + 1}`).value;
    // cloud-init passes over an entry that is mere text.
    return isRecord(config) ? [checkLists(config)] : [];
  });
}

const EXPRESSION = "muster_jinja_expression";

/** Only the guest can render a template. The keys that hold no expression are known, unless it has statements. */
function readTemplate(text: string, place: Place): Reading {
  const body = text.trimStart().replace(/^.*\n?/, "");
  const type = typeByStart(body);
  if (!type && !body.trimStart().startsWith("{"))
    throw badInput(`is a template of no known form; write #cloud-config or #!/bin/sh at ${place(2)}`);
  if (type && type !== "text/cloud-config") return { configs: [] };
  if (/\{[%#]/.test(body)) return { sets: "document", configs: [] };
  let config: Data = {};
  try {
    config = asConfig(
      parseAsCloudInit(body.replace(/\{\{[^{}]*\}\}/g, EXPRESSION), (line) => place(line + 1)).value,
      place,
    );
  } catch (error) {
    // What an expression gives may make it sound.
    if (!body.includes("{{")) throw error;
  }
  const known = Object.entries(config).filter((entry) => !JSON.stringify(entry).includes(EXPRESSION));
  return { sets: "document", configs: [Object.fromEntries(known)] };
}
