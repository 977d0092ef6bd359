import { MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { shellQuote } from "../../../../lib/process";
import type { Restarted, RestartOptions } from "../../../fleet/directory";
import { waitForHosts, type HostStatus } from "../../../fleet/readiness";
import { AddressTracker, type VmRecord } from "../addresses/tracker";
import { watchVms } from "../addresses/watch";
import type { LiveVm, LiveVmi } from "../live-objects";
import type { FleetIdentity } from "../manifests";
import { requestAction } from "./subresources";

/** A new instance in its place would have an empty root disk, so the guest is rebooted inside the one that it has. */
export async function rebootInstance(
  client: KubeClient,
  host: string,
  vmi: LiveVmi,
  { force, note }: RestartOptions,
): Promise<undefined> {
  await requestAction(client, `virtualmachineinstances/${force ? "reset" : "softreboot"}`, vmi, {});
  note(`${host} ${force ? "was reset" : "was asked to reboot"}. It keeps its disks and its address.`);
  const hung = force ? "" : ` A guest that hangs needs: muster restart ${shellQuote(host)} --force`;
  note(`KubeVirt does not tell when it is back.${hung}`);
  return undefined;
}

/** Has KubeVirt replace a VirtualMachine's instance, and waits until the new one has an address. */
export async function restartMachine(
  client: KubeClient,
  identity: FleetIdentity,
  { vm, vmi, record }: { vm: LiveVm; vmi: LiveVmi; record: VmRecord },
  { force, timeoutSeconds, note }: RestartOptions,
): Promise<Restarted["address"]> {
  const { host, runStrategy } = record;
  if (runStrategy === "Once" || runStrategy === "Halted") {
    throw new MusterError(
      `${host} has the run strategy ${runStrategy}, which KubeVirt does not restart. Reboot it from inside, or give it another runStrategy and run up.`,
    );
  }
  await requestAction(client, "virtualmachines/restart", vm, force ? { gracePeriodSeconds: 0 } : {});
  const volumes = (vmi.spec?.volumes ?? []) as { name: string; containerDisk?: object; emptyDisk?: object }[];
  const lost = volumes.filter((it) => it.containerDisk ?? it.emptyDisk).map(({ name }) => name);
  note(
    `Restarting ${host}.${lost.length > 0 ? ` These disks do not last, and start afresh: ${lost.join(", ")}.` : ""}`,
  );

  const tracker = new AddressTracker([{ ...record, address: undefined, instanceUid: undefined }]);
  const watch = watchVms(client, identity, tracker);
  // The old instance runs on for a while and then ends, which is neither the success nor a failure.
  const ofSuccessor = (status: HostStatus): HostStatus =>
    (tracker.vms[0]!.instanceUid ?? vmi.metadata.uid) === vmi.metadata.uid && status.state !== "gone"
      ? { host, state: "waiting", cause: "is stopping", next: "If its guest hangs, add --force." }
      : status;
  await waitForHosts(
    { ...watch, statuses: () => watch.statuses()?.map(ofSuccessor) },
    {
      limits: { timeoutSeconds, imagePullGraceSeconds: timeoutSeconds },
      onProgress: (_host, text) => note(`${host} ${text}`),
    },
  );
  return tracker.vms[0]!.address!;
}
