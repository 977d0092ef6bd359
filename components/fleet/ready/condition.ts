import type { Path, Report } from "../../../lib/faults";
import type { BootFormat, GuestOptions, Ready } from "../schema";

/** In the environment that the CLI gives a fleet's program, this variable holds its --wait. */
export const CLI_WAIT = "MUSTER_CLI_WAIT";

/** What a host is waited for, beyond its address. */
export interface ReadyCondition {
  until: Ready;
  /** Whether the spec chose it. If not, trouble with cloud-init is only a warning. */
  isChosen: boolean;
}

interface Machine {
  bootFormat: BootFormat;
  hasOwnLogin: boolean;
}

/** A condition from `defaults` or the fleet applies as far as it can. One of the machine's own must fit it. */
export function resolveReady(
  own: GuestOptions,
  defaults: GuestOptions,
  { bootFormat, hasOwnLogin }: Machine,
  at: Path,
  report: Report,
): ReadyCondition {
  const chosen = own.ready ?? defaults.ready;
  const isChosen = chosen !== undefined;
  if (hasOwnLogin) {
    if (own.ready && own.ready !== "address")
      report([...at, "ready"], "needs a login of muster's, which this machine does not have; use address");
    return { until: "address", isChosen };
  }
  const runsCloudInit = bootFormat === "cloud-init";
  if (own.ready === "cloud-init" && !runsCloudInit)
    report([...at, "ready"], "cannot go with Ignition, which has finished before sshd starts; use login");
  const until = chosen ?? ((own.cloudInit ?? defaults.cloudInit) === undefined ? "login" : "cloud-init");
  return { until: until === "cloud-init" && !runsCloudInit ? "login" : until, isChosen };
}
