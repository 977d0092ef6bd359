import { DURATION_HELP, parseDuration } from "./duration";
import { collectFaults, faultsError, quote, type Path, type Report } from "./faults";
import { isDnsLabel } from "./names";

/** The result of `work`, unless it reports faults: those are thrown as one error about `subject`. */
export function checked<T>(subject: string, work: (report: Report) => T): T {
  const { faults, report } = collectFaults();
  const result = work(report);
  if (faults.length > 0) throw faultsError(faults, () => subject);
  return result;
}

/** Reports paths from `prefix` on. */
export function under(prefix: Path, report: Report): Report {
  return (path, message, code) => report([...prefix, ...path], message, code);
}

export function secondsOf(duration: string, path: Path, report: Report): number {
  const seconds = parseDuration(duration);
  if (seconds === undefined) report(path, `${quote(duration)} is not a duration; ${DURATION_HELP}`);
  return seconds ?? 0;
}

export function isDnsName(text: string): boolean {
  return text.length <= 253 && text.split(".").every(isDnsLabel);
}

export function checkDnsName(text: string | undefined, path: Path, report: Report): void {
  if (text === undefined || isDnsName(text)) return;
  report(path, `${quote(text)} is not a valid name; use lower-case letters, digits, "-" and "."`);
}

export function checkNamespace(text: string | undefined, path: Path, report: Report): void {
  if (text === undefined || isDnsLabel(text)) return;
  report(path, `${quote(text)} is not a valid namespace; use at most 63 lower-case letters, digits and "-"`);
}
