import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { generatedFiles } from "../../../scripts/generated";
import { ROOT } from "../../support/files";
import { codeBlocks, PAGES } from "../../support/manual";

function textsIn(...folders: string[]) {
  return folders
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true, withFileTypes: true }))
    .filter((file) => file.isFile())
    .map((file) => readFileSync(join(file.parentPath, file.name), "utf8"));
}

test.each(Object.entries(generatedFiles()))("%s is what npm run schema writes", (path, text) => {
  expect(readFileSync(join(ROOT, path), "utf8")).toBe(text);
});

test("every link leads to a file, and to a heading in it", () => {
  const anchorsOf = (page: string) =>
    PAGES[page]?.match(/(?<=^#+ ).*/gm)?.map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = Object.entries(PAGES).flatMap(([page, text]) =>
    (text.match(/(?<=\]\()(?!https:)[^)]+/g) ?? []).flatMap((link) => {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(page), file) : page;
      const isSound = existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target)?.includes(anchor));
      return isSound ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

// The end-to-end tests run the shell blocks and the files in examples/.
test("every block that is not shell or output is part of a file in examples/", () => {
  const unindented = (text: string) => text.replace(/^ +/gm, "");
  const examples = textsIn("examples").map(unindented);
  const blocks = Object.keys(PAGES).flatMap(codeBlocks);
  const quoted = blocks.filter(({ language }) => !["sh", "text"].includes(language));
  expect(quoted.length).toBeGreaterThan(0);
  expect(quoted.filter(({ code }) => !examples.some((text) => text.includes(unindented(code))))).toEqual([]);
});

test("every message on the page of errors is in the source", () => {
  const source = textsIn("cli", "components", "lib", "stacks", "toolchain/launchers")
    .concat(["install.ts", "ways.ts"].map((file) => readFileSync(join(ROOT, "toolchain", file), "utf8")))
    .join("\n");
  const cells = PAGES["docs/errors.md"]!.match(/(?<=^\| )`[^|]*/gm)!;
  const phrases = cells.flatMap((cell) => cell.match(/`[^`]+`/g)!).flatMap((quote) => quote.slice(1, -1).split("…"));
  expect(phrases.filter((phrase) => !source.includes(phrase.trim()))).toEqual([]);
});
