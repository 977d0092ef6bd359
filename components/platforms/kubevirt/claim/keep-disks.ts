import { MusterError } from "../../../../lib/errors";
import { loadContext, type KubeSource } from "../../../../lib/kube/kubeconfig";
import { progressLine } from "../../../../lib/progress-line";
import { host } from "../../../pulumi/host";
import { digest } from "../../../../lib/names";
import type { ClaimInputs } from "./state";
import type { FleetObject } from "../objects";
import type { FleetIdentity, IdentityPart } from "../manifests";

/**
 * Stops an update that would delete a fleet's VirtualMachines for any reason but an edit of its spec, or a protected
 * fleet's disks for any reason at all. Names the disks that an edit is about to delete.
 */
export function guardDisks(machines: FleetObject[], earlier: ClaimInputs, now: ClaimInputs): void {
  if (machines.length === 0) return;
  requireSameSurroundings(earlier.identity, now.identity, now.ambient ?? []);
  if (!now.hasClusterIdentifier) requireSameRoute(earlier, now);

  const { fleet, namespace } = earlier.identity;
  // A cluster in a program of its own does not list its disks. Its memory refuses any edit that would cost one.
  if (now.adoptsUnmarked) return;
  const kept = namespace === now.identity.namespace ? (now.names?.datavolumes ?? []) : [];
  const dropped = machines.flatMap(({ disks }) => disks).filter((disk) => !kept.includes(disk));
  if (now.protect && dropped.length > 0) {
    throw new MusterError(
      `The fleet "${fleet}" is protected, and this edit would delete ${dropped.join(", ")}. Nothing was changed.\n` +
        "Put the edit back, or take out protect: true.",
    );
  }
  for (const disk of dropped) host().print(progressLine(disk, "is a disk that this update gives up"));
}

/** Refuses an identity that differs in a part which the spec leaves to the environment. */
export function requireSameSurroundings(earlier: FleetIdentity, now: FleetIdentity, ambient: IdentityPart[]): void {
  const valueOf = ({ fleet, namespace, owner }: FleetIdentity, part: IdentityPart): string =>
    ({ name: fleet, namespace, owner: owner ? `{ name: ${owner.name}, uid: ${owner.uid} }` : "false" })[part];
  const part = ambient.find((it) => valueOf(earlier, it) !== valueOf(now, it));
  if (!part) return;
  const [before, after] = [valueOf(earlier, part), valueOf(now, part)];
  const source = {
    name: "the CI job, the spec's file name or the stack's name",
    namespace: "POD_NAMESPACE or the kubeconfig's context",
    owner: "POD_NAME and POD_UID",
  }[part];
  throw new MusterError(
    `This stack has long-lived machines with the ${part} ${before}, and ${source} now gives ${after}. Nothing was changed.\n` +
      `Write "${part}: ${before}" into the spec to go on with them, or use --stack for a separate set.`,
  );
}

/** The provider replaces every object when its entry for the cluster changes, even if that leads to the same cluster. */
function requireSameRoute({ connection: before = {} }: ClaimInputs, { connection: after = {} }: ClaimInputs): void {
  if (digest(before, 64) === digest(after, 64)) return;
  const entryOf = (source: KubeSource): string | undefined => {
    try {
      const cluster = loadContext(source, process.env)?.cluster;
      return cluster && digest(cluster, 64);
    } catch {
      // The provider replaces nothing when it cannot find one of the two entries either.
      return undefined;
    }
  };
  const [earlier, now] = [entryOf(before), entryOf(after)];
  if (!earlier || !now || earlier === now) return;
  throw new MusterError(
    "The Kubernetes provider's context or kubeconfig has changed, so Pulumi would replace the long-lived machines and their disks. Nothing was changed.\n" +
      "Put it back. To reach the same cluster in a new way, first set the provider's clusterIdentifier and run up.",
  );
}
