import { isRecord } from "../../lib/merge";

/** Keys of boot data whose values name things, and are what one searches a console for. */
const HARMLESS = ["name", "path", "packages", "device", "permissions", "owner", "shell", "groups", "version"];
/** Shorter pieces are blanked only when they are known for passwords: most are words such as "true" and "echo". */
const LONG = 6;

const SECRET_NAME = String.raw`(?:pass(?:w(?:or)?d|phrase|code)?|pwd?|pin(?:_?code)?|psk|secret|token|key)s?`;
const SECRET_KEY = new RegExp(`${SECRET_NAME}$`, "i");
/** As in `DB_PASSWORD=1234`, `pin: 1234` and `--password 1234`. */
const ASSIGNMENT = new RegExp(String.raw`(?:${SECRET_NAME}["']? ?[=:] ?|-${SECRET_NAME} )["']?([^\s"',;&|]+)`, "gi");

/** A guest can print anything that it was given. So private keys go, and every line, long word and password of it. */
export function redactor(bootData: unknown): (content: string) => string {
  const values = valuesOf(bootData, "");
  const pieces = values.flatMap(({ text }) => [
    ...text.split("\n").map((line) => line.trim()),
    ...text.split(/[\s"'=:,]+/),
    ...(text.match(/\d+/g) ?? []),
  ]);
  const passwords = [...new Set(values.flatMap(passwordsIn))].filter(Boolean);
  const long = [...new Set([...pieces, ...passwords])].filter((piece) => piece.length >= LONG);
  long.sort((a, b) => b.length - a.length);
  // Only as whole words, or a PIN would take parts of times and ids along.
  const short = passwords
    .filter((password) => password.length < LONG)
    .map((password) => new RegExp(`(?<![A-Za-z\\d])${password.replace(/\W/g, "\\$&")}(?![A-Za-z\\d])`, "g"));
  return (content) =>
    [...long, ...short].reduce<string>(
      (result, secret) => result.replaceAll(secret, "[redacted]"),
      content
        .replace(/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g, "[redacted]")
        .replace(/(Content-Transfer-Encoding: base64\r?\n\r?\n)[\w+/=\r\n]+/g, "$1[redacted]\n")
        .replace(/;base64,[\w+/=]+/g, ";base64,[redacted]"),
    );
}

interface Value {
  /** The nearest key above it. */
  key: string;
  text: string;
}

function valuesOf(value: unknown, key: string): Value[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesOf(item, key));
  if (isRecord(value)) {
    return Object.entries(value).flatMap(([name, item]) => (HARMLESS.includes(name) ? [] : valuesOf(item, name)));
  }
  if (typeof value === "string") return [{ key, text: value }];
  if (typeof value !== "number") return [];
  // YAML 1.1 reads 012345 as octal. The guest gets the decimal number, and the user knows the other spelling.
  const spellings = Number.isSafeInteger(value) ? [String(value), `0${value.toString(8)}`] : [String(value)];
  return spellings.map((text) => ({ key, text }));
}

function passwordsIn({ key, text }: Value): string[] {
  const captured = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, password]) => password!);
  // chpasswd takes user:password, from its `list` in a cloud-config or from a pipe.
  const isForChpasswd = key === "list" || text.includes("chpasswd");
  return [
    ...(SECRET_KEY.test(key) ? [text.trim()] : []),
    ...captured(ASSIGNMENT),
    ...(isForChpasswd ? captured(/\w:([^\s"'|]+)/g) : []),
  ];
}
