/** In one pass, so that no replacement is replaced again. 127.1.0.1 is not found in 127.1.0.10. */
export function replaceEach(text: string, replacements: Map<string, string>) {
  if (replacements.size === 0) return text;
  const patterns = [...replacements.keys()].map((key) => key.replace(/\W/g, "\\$&").replace(/\d$/, "$&(?!\\d)"));
  return text.replace(new RegExp(patterns.join("|"), "g"), (found) => replacements.get(found)!);
}
