import { badInput } from "../../../lib/errors";
import { digest } from "../../../lib/names";

/** A part of a MIME message, as it is written. */
export interface MimePart {
  /** Each ends in a newline. */
  headers: string;
  body: string;
}

export interface PlacedPart extends MimePart {
  /** How many lines of the whole message come before the body. */
  linesBefore: number;
}

const MAX_DEPTH = 10;

export function headerOf({ headers }: MimePart, name: string): string | undefined {
  return new RegExp(`^${name}:(.*)`, "im").exec(headers.replace(/\r?\n(?=[ \t])/g, ""))?.[1]!.trim();
}

export function typeOf(part: MimePart): string {
  return headerOf(part, "content-type")?.split(";")[0]!.trim().toLowerCase() || "text/plain";
}

/** As in Python's parser, the headers end at an empty line or at the first line that is no header. */
export function readPart(text: string, linesBefore: number = 0): PlacedPart {
  const lines = text.split("\n");
  const end = lines.findIndex((line) => !/^(From |[!-9;-~]+:|[ \t])/.test(line));
  const count = end < 0 ? lines.length : end;
  const start = /^\r?$/.test(lines[count] ?? "") ? count + 1 : count;
  const headers = lines.slice(0, count).map((line) => `${line}\n`);
  return { headers: headers.join(""), body: lines.slice(start).join("\n"), linesBefore: linesBefore + start };
}

/** The parts that hold no further parts, in order. */
export function leavesOf(part: PlacedPart, depth: number = 0): PlacedPart[] {
  if (!typeOf(part).startsWith("multipart/")) return [part];
  const refuse = (problem: string): Error => badInput(`is not valid MIME at its line ${part.linesBefore}: ${problem}`);
  if (depth > MAX_DEPTH) throw refuse(`it is nested more than ${MAX_DEPTH} levels deep; flatten it`);
  const [, quoted, bare] = /; *\t*boundary *= *(?:"([^"]*)"|([^\s;]+))/i.exec(headerOf(part, "content-type")!) ?? [];
  const boundary = quoted ?? bare;
  if (!boundary) throw refuse('its Content-Type names no boundary; add boundary="..."');

  const sections: { start: number; lines: string[] }[] = [];
  for (const [i, line] of part.body.split("\n").entries()) {
    if (line.trimEnd() === `--${boundary}--`) break;
    if (line.trimEnd() === `--${boundary}`) sections.push({ start: part.linesBefore + i + 1, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  if (sections.length === 0) throw refuse('no part follows; start each with a line of "--" and the boundary');
  return sections.flatMap(({ start, lines }) =>
    leavesOf(readPart(lines.join("\n").replace(/\r$/, ""), start), depth + 1),
  );
}

export function contentOf(part: MimePart): Buffer {
  const encoding = headerOf(part, "content-transfer-encoding")?.toLowerCase();
  if (encoding === "base64") return Buffer.from(part.body, "base64");
  if (encoding !== "quoted-printable") return Buffer.from(part.body);
  const bytes = Buffer.from(part.body)
    .toString("latin1")
    .replace(/=(?:\r?\n|([\da-f]{2}))/gi, (_, hex?: string) => (hex ? String.fromCharCode(parseInt(hex, 16)) : ""));
  return Buffer.from(bytes, "latin1");
}

/** cloud-init garbles all but ASCII in a part that is not encoded. */
export function textPart(type: string, text: string): MimePart {
  const headers = `Content-Type: ${type}; charset="utf-8"\n`;
  if (/^[\t\n -~]*$/.test(text)) return { headers, body: text };
  const body = Buffer.from(text).toString("base64").replace(/.{76}/g, "$&\n");
  return { headers: `${headers}Content-Transfer-Encoding: base64\n`, body };
}

export function withHeader({ headers, body }: MimePart, name: string, value: string): MimePart {
  return { headers: `${name}: ${value}\n${headers}`, body };
}

export function writeMultipart(parts: MimePart[]): string {
  // No text holds its own digest.
  const boundary = `muster-${digest(parts, 32)}`;
  const sections = parts.map(({ headers, body }) => `--${boundary}\n${headers}\n${body}\n`);
  return `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n${sections.join("")}--${boundary}--\n`;
}
