import { join, resolve } from "node:path";
import { parse } from "yaml";
import { readText } from "../lib/text";
import { valueAt } from "../lib/merge";

/** A config value as the stack's file has it, with its secrets encrypted. Undefined if that file cannot be found or read. */
export function storedConfig(root: string, stack: string, key: string): unknown {
  const read = (folder: string, stem: string): unknown => {
    for (const ending of ["yaml", "yml", "json"]) {
      try {
        // Every scalar as text, as it was written.
        return parse(readText(join(folder, `${stem}.${ending}`)), {
          schema: "failsafe",
          logLevel: "silent",
        }) as unknown;
      } catch {
        // Pulumi takes any of these endings, and config from elsewhere too.
      }
    }
    return undefined;
  };
  const folder = valueAt(read(root, "Pulumi"), ["stackConfigDir"]);
  const file = read(resolve(root, typeof folder === "string" ? folder : "."), `Pulumi.${stack}`);
  // A key of the project's own may stand without the project's name.
  return valueAt(file, ["config", key]) ?? valueAt(file, ["config", key.replace(/^.*:/, "")]);
}
