import { badInput, type MusterError } from "./errors";

export type Path = readonly (string | number)[];

/** One thing wrong with an input. The path lets whoever read the file add the line. */
export interface Fault {
  path: Path;
  message: string;
  /** Set for the faults that another one may explain, or that a caller words anew. */
  code?: "missing" | "unknownKey";
}

export type Report = (path: Path, message: string, code?: Fault["code"]) => void;

export function collectFaults(): { faults: Fault[]; report: Report } {
  const faults: Fault[] = [];
  return { faults, report: (path, message, code) => faults.push({ path, message, code }) };
}

/** Says where a value was written. */
export interface Locate {
  (path: Path): string;
  /** A fault's message without the secrets that it quotes. */
  redact?: (fault: Fault) => string;
}

/** All faults as one error. A fault in a shared setting is found once per user of it, and shown once. */
export function faultsError(faults: Fault[], locate: Locate): MusterError {
  const lines = faults.map((fault) =>
    [locate(fault.path), pathText(fault.path), locate.redact?.(fault) ?? fault.message].filter(Boolean).join(": "),
  );
  return badInput([...new Set(lines)].join("\n"));
}

export function pathText(path: Path): string {
  return path.map((part, i) => (typeof part === "number" ? `[${part}]` : i ? `.${part}` : part)).join("");
}

export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 100 ? `${text.slice(0, 97)}...` : text;
}
