import { ensureTools } from "../../../toolchain/install";
import { TEST_TOOLS } from "./tools";

export default async function installToolchain() {
  await ensureTools(TEST_TOOLS, (line) => console.error(line));
}
