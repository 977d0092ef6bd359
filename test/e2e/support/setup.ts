import { ensureTools } from "../../../toolchain/install";
import { TOOL_SETS } from "../../../toolchain/tools";

export default async function installToolchain() {
  await ensureTools(TOOL_SETS.test, (line) => console.error(line));
}
