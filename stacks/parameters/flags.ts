import { badInput } from "../../lib/errors";
import { pathText, type Path } from "../../lib/faults";
import type { Parameter } from "../document";
import { verbatimKey } from "../paths";
import { looksSecret } from "./redact";
import { readValue } from "./value";

/** `.key`, `[0]`, `["key"]` or `['key']`. In a bare key, a backslash makes the next character plain. */
const STEP = /\.((?:[^.[\]=\\\s]|\\.)+)|\.?\[(?:(\d+)|"([^"]+)"|'([^']+)')\]/gy;

/** Maps of texts, whose keys often have dots. */
const FLAT_MAPS: unknown[] = ["labels", "annotations", "nodeSelector", "matchLabels", "extraSpecs", "tags"];
const RESOURCE_MAPS: unknown[] = ["requests", "limits"];

/** What `--set` and `--name` change, in order. No message quotes a value, which may be a password. */
export function flagParameters({ set = [], name }: { set?: string[]; name?: string }): Parameter[] {
  const named = name === undefined ? [] : [{ path: ["name"], source: "--name", value: name }];
  return [...set.map((text, i) => parseSet(text, set.length > 1 ? `--set number ${i + 1}` : "--set")), ...named];
}

function parseSet(given: string, subject: string): Parameter {
  const steps = [...`.${given}`.matchAll(STEP)];
  const rest = given.slice(steps.reduce((length, [text]) => length + text.length, -1));
  if (steps.length === 0 || !rest.startsWith("=")) {
    throw badInput(
      `${subject} is not path=value. Write one such as defaults.memory=8Gi, or 'machines.web.groups[0]=etcd'.`,
    );
  }
  const path = joinFlatKey(
    steps.map(([, bare, index, double, single]) =>
      index ? Number(index) : (bare?.replace(/\\(.)/g, "$1") ?? double ?? single!),
    ),
  );
  const text = rest.slice(1);
  const value = readValue(text, path);
  if (value === undefined) {
    throw badInput(
      `--set: ${pathText(path)}: starts as a list or a map, and is not one in YAML; write [a, b] or {a: 1}, or put text in double quotes`,
    );
  }
  return { path, source: "--set", value, isSecret: path.some((key) => looksSecret(String(key))) };
}

/** `labels.app.kubernetes.io/name` can only mean one label. */
export function joinFlatKey(path: Path): Path {
  const start = path.findIndex((key, i) => {
    const above = verbatimKey(path.slice(0, i));
    if (path[0] === "machines" && i === 1) return false;
    if (above === "patch") return FLAT_MAPS.includes(key) || RESOURCE_MAPS.includes(key);
    return above === undefined && FLAT_MAPS.includes(key);
  });
  const rest = path.slice(start + 1);
  return start < 0 || rest.length < 2 ? path : [...path.slice(0, start + 1), rest.join(".")];
}
