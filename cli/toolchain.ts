import { mkdirSync } from "node:fs";
import { ensureTools } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { say } from "./progress";

export async function toolchain(set: keyof typeof TOOL_SETS): Promise<number> {
  const bin = await ensureTools(TOOL_SETS[set], say);
  mkdirSync(bin, { recursive: true });
  console.log(bin);
  return 0;
}
