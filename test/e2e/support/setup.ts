import { ensureTools } from "../../../toolchain/install";
import { TEST_TOOLS } from "./tools";

export default async function installToolchain() {
  // Where the provider must be built, it takes longer than all the others together.
  const provider = TEST_TOOLS.filter(({ name }) => name === "pulumi-resource-kubernetes");
  const others = TEST_TOOLS.filter((tool) => !provider.includes(tool));
  await Promise.all([provider, others].map((tools) => ensureTools(tools, (line) => console.error(line))));
}
