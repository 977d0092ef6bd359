import { badInput } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import { INSTALL_PHASES, playInstall } from "../../sandbox/openshift/install";
import { say } from "../progress";

/** `muster sandbox install`. It writes to the sandbox alone, whatever KUBECONFIG names. */
export async function sandboxInstall(given: string): Promise<number> {
  const phase = INSTALL_PHASES.find((known) => known === given);
  if (!phase) throw badInput(`${given} is not a phase of an install; choose from ${INSTALL_PHASES.join(", ")}.`);
  const kubeconfig = process.env.MUSTER_SANDBOX_ADMIN_KUBECONFIG;
  if (!kubeconfig) throw badInput('This shell has no sandbox. Run eval "$(muster sandbox up)" first.');
  await playInstall(KubeClient.connect({ kubeconfig }, {}), phase);
  say(`The sandbox now answers as a cluster whose install is in the phase ${phase}.`);
  return 0;
}
