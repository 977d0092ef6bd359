import { readText } from "../../../lib/text";
import { writeBeside } from "../../support/specs";

const TEXT = "é: 😀 \ufffd\r\nb\r";
const utf16 = (text: string) => Buffer.from(text, "utf16le");
const read = (bytes: string | Buffer) => readText(writeBeside("text", bytes));

test.each([
  ["UTF-8", TEXT],
  ["UTF-8 with a mark", `\ufeff${TEXT}`],
  ["UTF-16LE with a mark", utf16(`\ufeff${TEXT}`)],
  ["UTF-16BE with a mark", utf16(`\ufeff${TEXT}`).swap16()],
])("%s is read, with LF for each line ending", (_name, bytes) => expect(read(bytes)).toBe("é: 😀 \ufffd\nb\n"));

test.each([
  ["UTF-16LE with no mark", utf16("kind: fleet")],
  ["UTF-16BE with no mark", utf16("kind: fleet").swap16()],
  ["Latin-1", Buffer.from("name: café", "latin1")],
  ["UTF-32", Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0])],
  ["half a surrogate pair", utf16("\ufeffa\ud800b")],
  ["a gzip header", Buffer.from([0x1f, 0x8b, 8, 0])],
])("%s is refused", (_name, bytes) => {
  expect(() => read(bytes)).toThrow("text: it is not UTF-8 text, or UTF-16 with a byte order mark; save it as UTF-8");
});
