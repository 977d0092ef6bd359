import { withToolchain } from "../toolchain/install";
import { requireCommand, runCommand } from "./command";
import { tearDown } from "./down";
import type { UpOptions } from "./options";
import { reportError } from "./progress";
import { bringUp, prepare } from "./up";

/** Short enough to leave time for tearing down within Kubernetes' usual 30 s. */
const GRACE_SECONDS = 10;

export async function run(specPath: string, command: string[], options: UpOptions): Promise<number> {
  requireCommand(command, withToolchain(process.env));
  const session = await prepare(specPath, options);
  const { files, interrupt } = session;
  const commandEnv = {
    ...withToolchain(process.env),
    ANSIBLE_INVENTORY: files.inventory,
    MUSTER_SSH_CONFIG: files.sshConfig,
  };

  const status = await bringUp(session)
    .then(() => runCommand(command, commandEnv, interrupt, GRACE_SECONDS))
    .catch(reportError);
  const downStatus = await tearDown(session, files).then(() => 0, reportError);
  return status || downStatus;
}
