import { dirname } from "node:path";
import { toolchainFolder, withToolchain } from "../../../toolchain/install";
import { cleanEnv } from "../../support/clean-env";

/** The variable that holds the environment of the sandbox which the test files share, as JSON. */
export const SHARED_SANDBOX = "MUSTER_TEST_SANDBOX";

export function toolEnv(home: string) {
  // The Go programs spend a good part of their short lives collecting garbage.
  return withToolchain({ ...cleanEnv(home), MUSTER_CACHE_DIR: dirname(toolchainFolder()), GOGC: "400" });
}
