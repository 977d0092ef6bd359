import { MusterError } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { requireSameCluster, type ClusterId } from "../../lib/kube/cluster-id";
import { describeRef, Discovery, type ObjectRef } from "../../lib/kube/discovery";
import { findObject } from "../../lib/kube/removal";
import { holderOf } from "./holder";

/** What state records of an operator's install. A state of 0.1.0 has none of it. */
export interface RecordedInstall {
  cluster?: ClusterId;
  /** What the install creates, in order. The last is the operand: the object that the operator acts on. */
  objects?: ObjectRef[];
  /** The mark on the operand. */
  holder?: string;
}

/** Returns the cluster's id, or throws if it is another cluster or the install has changed hands. */
export async function requireOwnInstall(
  client: KubeClient,
  { cluster: recorded, holder, objects }: RecordedInstall,
): Promise<ClusterId | undefined> {
  if (!holder || !objects) return undefined;
  const ref = objects.at(-1)!;
  const operand = await findObject(client, new Discovery(client), ref);
  const isOwn = operand !== undefined && holderOf(operand) === holder;
  const hasRecordedObject = (): Promise<boolean> => Promise.resolve(isOwn);
  const cluster = await requireSameCluster(client, { recorded, hasRecordedObject, isDisposable: false });
  if (!operand || isOwn) return cluster;
  throw new MusterError(
    `The ${describeRef(ref)} has changed hands: it is not the one that this stack installed, and was not touched.\n` +
      "This state is out of date. Drop it with muster down, which leaves the other's objects, or pulumi stack rm --force.",
  );
}
