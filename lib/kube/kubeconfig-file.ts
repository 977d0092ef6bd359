import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isNode, parseDocument, visit, type Document, type ScalarTag } from "yaml";
import { messageOf, MusterError } from "../errors";
import { faultsError, type Path } from "../faults";
import { isRecord } from "../merge";
import { decode } from "../text";
import { findAliasFault, lineAt, toData } from "../yaml";

export interface Cluster {
  server: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  "disable-compression"?: boolean;
  extensions?: { name?: string; extension?: unknown }[];
}

export interface Exec {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value?: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: string;
}

export interface User {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  "auth-provider"?: { name?: string; config?: Record<string, string | undefined> };
  exec?: Exec;
}

interface Kubeconfig {
  apiVersion?: string;
  kind?: string;
  "current-context"?: string;
  contexts?: { name?: string; context?: { cluster?: string; user?: string; namespace?: string } }[];
  clusters?: { name?: string; cluster?: Cluster }[];
  users?: { name?: string; user?: User }[];
}

/** One kubeconfig, with the paths in it made absolute. */
export interface KubeconfigFile {
  /** Absent for one that was given as text. */
  path?: string;
  document: Document;
  config: Kubeconfig;
  /** An error about the value at this place. It quotes no value, since most of them can be credentials. */
  fault: (place: Path, problem: string) => MusterError;
}

/** A list of one shape, or a map, in which `*` stands for any key. Other keys are kept unchecked. */
type Shape = "text" | "flag" | "base64" | "path" | "command" | [Shape] | { [key: string]: Shape };

const CLUSTER: Record<keyof Cluster, Shape> = {
  server: "text",
  "certificate-authority": "path",
  "certificate-authority-data": "base64",
  "insecure-skip-tls-verify": "flag",
  "tls-server-name": "text",
  "proxy-url": "text",
  "disable-compression": "flag",
  extensions: [{ name: "text" }],
};
const EXEC: Record<keyof Exec, Shape> = {
  apiVersion: "text",
  command: "command",
  args: ["text"],
  env: [{ name: "text", value: "text" }],
  installHint: "text",
  provideClusterInfo: "flag",
  interactiveMode: "text",
};
const USER: Record<keyof User, Shape> = {
  token: "text",
  tokenFile: "path",
  username: "text",
  password: "text",
  as: "text",
  "as-uid": "text",
  "as-groups": ["text"],
  "as-user-extra": { "*": ["text"] },
  "client-certificate": "path",
  "client-certificate-data": "base64",
  "client-key": "path",
  "client-key-data": "base64",
  "auth-provider": { name: "text", config: { "*": "text" } },
  exec: EXEC,
};
const KUBECONFIG: Record<keyof Kubeconfig, Shape> = {
  apiVersion: "text",
  kind: "text",
  "current-context": "text",
  contexts: [{ name: "text", context: { cluster: "text", user: "text", namespace: "text" } }],
  clusters: [{ name: "text", cluster: CLUSTER }],
  users: [{ name: "text", user: USER }],
};

/** Go's parser has these booleans of YAML 1.1, but neither its dates nor its numbers in base 60. */
const OLD_BOOLEANS: ScalarTag = {
  tag: "tag:yaml.org,2002:bool",
  default: true,
  test: /^(y|Y|yes|Yes|YES|on|On|ON|n|N|no|No|NO|off|Off|OFF)$/,
  resolve: (text) => /^(y|on)/i.test(text),
};

export function readKubeconfig(path: string): KubeconfigFile {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    const isFolder = (error as NodeJS.ErrnoException).code === "EISDIR";
    throw new MusterError(`Cannot read the kubeconfig ${path}: ${isFolder ? "it is a folder" : messageOf(error)}`);
  }
  return parseKubeconfig(decode(bytes, "UTF-8"), path);
}

/** Refuses what kubectl refuses, since the provider would too, later and with the file's credentials in its message. */
export function parseKubeconfig(given: string, path?: string): KubeconfigFile {
  const [text, origin] = [given.replace(/\r\n?/g, "\n"), path ?? "The kubeconfig"];
  const document = parseYaml(text, origin);
  const locate = (place: Path): string => {
    const node = place.length ? document.getIn(place, true) : document.contents;
    if (isNode(node)) return `${origin}:${lineAt(text, node.range?.[0] ?? 0)}`;
    return place.length ? locate(place.slice(0, -1)) : origin;
  };
  const fault: KubeconfigFile["fault"] = (place, message) =>
    new MusterError(faultsError([{ path: place, message }], locate).message);

  const data = toData(document) ?? {};
  if (!isRecord(data)) throw fault([], "is not a kubeconfig, which is a map; if it is in base64, decode it");
  const config = conform(data, KUBECONFIG, [], { folder: dirname(path ?? "."), fault }) as Kubeconfig;
  if ((config.kind || "Config") !== "Config") throw fault(["kind"], "must be Config; this is not a kubeconfig");
  if ((config.apiVersion || "v1") !== "v1") throw fault(["apiVersion"], "must be v1");
  for (const list of ["contexts", "clusters", "users"] as const) {
    const names = (config[list] ?? []).map(({ name }) => name ?? "");
    const again = names.findIndex((name, i) => names.indexOf(name) < i);
    if (again >= 0) throw fault([list, again, "name"], `"${names[again]}" is in this list twice; remove one`);
  }
  return { path, document, config, fault };
}

function parseYaml(text: string, origin: string): Document {
  // Silent, so that it reads the first document alone, as kubectl does, and prints no warning that quotes a token.
  const options = { logLevel: "silent", prettyErrors: false, uniqueKeys: false, merge: true } as const;
  const document = parseDocument(text, { ...options, schema: "core", customTags: [OLD_BOOLEANS] });
  const [error] = document.errors;
  // The parser's own message can quote a token too.
  const fault = error
    ? { offset: error.pos[0], problem: error.code.toLowerCase().replaceAll("_", " ") }
    : findAliasFault(document);
  if (fault) throw new MusterError(`${origin} is not valid YAML: line ${lineAt(text, fault.offset)}: ${fault.problem}`);
  visit(document, {
    Scalar(_, node) {
      // To Go a number that overflows is text, as a token in hex with a single e in it may be.
      if (node.value === Infinity) node.value = node.source;
    },
  });
  return document;
}

/** Checks a value's type, drops the keys that have no value, and resolves paths. */
function conform(
  value: unknown,
  shape: Shape,
  place: Path,
  file: { folder: string; fault: KubeconfigFile["fault"] },
): unknown {
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) throw file.fault(place, "must be a list");
    const blank = shape[0] === "text" ? "" : {};
    return value.map((item, i) => conform(item ?? blank, shape[0], [...place, i], file));
  }
  if (typeof shape === "object") {
    if (!isRecord(value)) throw file.fault(place, "must be a map");
    const entries = Object.entries(value).filter(([, item]) => item !== null);
    return Object.fromEntries(
      entries.map(([key, item]) => {
        const inner = Object.hasOwn(shape, key) ? shape[key] : shape["*"];
        return [key, inner ? conform(item, inner, [...place, key], file) : item];
      }),
    );
  }
  if (shape === "flag") {
    if (typeof value !== "boolean") throw file.fault(place, "must be true or false, without quotes");
    return value;
  }
  if (typeof value !== "string") throw file.fault(place, "must be text; put it in quotes");
  if (shape === "base64" && !isBase64(value.replace(/[\r\n]/g, "")))
    throw file.fault(place, "is not base64; encode the whole file, as with: base64 -w0");
  const isPath = shape === "command" ? value.includes("/") : shape === "path" && value !== "";
  return isPath ? resolve(file.folder, value) : value;
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
}
