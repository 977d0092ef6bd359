import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./files";

/** Each page's text, by its path. */
export const PAGES = Object.fromEntries(
  ["README.md", "CONTRIBUTING.md", ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`)]
    .filter((path) => path.endsWith(".md"))
    .map((path) => [path, readFileSync(join(ROOT, path), "utf8")]),
);

export function codeBlocks(page: string) {
  return [...PAGES[page]!.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].map(([, language, code]) => ({
    language: language!,
    code: code!,
  }));
}
