import type { Condition } from "../../../../lib/kube/objects";
import type { Diagnosis } from "../../../fleet/readiness";
import type { LiveDataVolume, LiveVm, LiveVmi } from "../live-objects";
import type { EventLog } from "./events";

/** What stands between a machine and an edit of its spec, or between an instance and KubeVirt's next try. */
export type Repair =
  | { action: "replaceInstance"; vmi: LiveVmi; vm: LiveVm }
  | { action: "replaceDisk"; disk: LiveDataVolume }
  | { action: "retryPod"; vmi: LiveVmi }
  | { action: "retryDisk"; vm: LiveVm };

export interface Verdict extends Diagnosis {
  /** How long a failure must last to be believed. `forNodes` is as long as the fleet waits for a node to be added. */
  graceSeconds?: number | "forNodes";
  /** The same for a VM that is older than this run. The cause may have been mended since the cluster last tried. */
  rerunGraceSeconds?: number;
  repair?: Repair;
}

/** What is known besides a VM's own status. Events and DataVolumes need optional rights, and may be missing. */
export interface Evidence {
  events: EventLog;
  disks: ReadonlyMap<string, LiveDataVolume>;
  /** The least that the fleet's instances together count against a quota on this resource. */
  fleetNeeds(resource: string): number;
}

export function findCondition(
  object: { status?: { conditions?: Condition[] } } | undefined,
  type: string,
  status: "True" | "False",
): Condition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type && condition.status === status);
}

/** A condition or an event, on one line. */
export function describe(report: Pick<Condition, "reason" | "message"> | undefined): string {
  return [report?.reason, report?.message?.replace(/\s+/g, " ")].filter(Boolean).join(": ");
}
