import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type Condition, type LiveObject, type Metadata } from "../../lib/kube/objects";
import { CDI_API } from "./crd";
import { recordWarning } from "./events";

export interface DataVolumeSpec {
  source?: { registry?: { url?: string } };
  sourceRef?: { name: string; namespace?: string };
  pvc?: object;
  storage?: { storageClassName?: string };
}

interface Status {
  phase?: string;
  claimName?: string;
  conditions?: Condition[];
}

interface DataVolume extends LiveObject {
  status?: Status;
}

/** Makes a VirtualMachine's DataVolume if it is missing, and plays CDI for it. One that exists keeps its first spec. */
export async function ensureDataVolume(
  client: KubeClient,
  namespace: string,
  { metadata, spec }: { metadata: Metadata; spec: DataVolumeSpec },
  ownerReferences: object[],
): Promise<"filled" | "failing" | "pending"> {
  const path = collectionPath(CDI_API, "datavolumes", namespace);
  const { name } = metadata;
  let disk = await client.get<DataVolume>(`${path}/${name}`);
  if (!disk) {
    const status = outcomeOf(name, spec);
    const body = { apiVersion: CDI_API, kind: "DataVolume", metadata: { ...metadata, ownerReferences }, spec, status };
    disk = await client.request<DataVolume>("POST", path, { body, tolerate: [409] });
    for (const { reason = "", message = "" } of status.conditions ?? []) {
      await recordWarning(client, { kind: "DataVolume", namespace, name, uid: disk?.metadata.uid }, reason, message);
    }
  }
  const { phase, conditions = [] } = disk?.status ?? {};
  if (phase === "Succeeded" && !disk?.metadata.deletionTimestamp) return "filled";
  const isFailing = conditions.some(
    ({ type, reason = "" }) => type === "Running" && ["Error", "ImagePullFailed"].includes(reason),
  );
  return isFailing || phase === "Failed" ? "failing" : "pending";
}

/** Why KubeVirt would make no DataVolume from this spec, in its words. */
export function cloneFailure({ sourceRef }: DataVolumeSpec, namespace: string): string | undefined {
  const opening = "Error encountered while creating DataVolumes";
  if (sourceRef?.name.includes("missing"))
    return `${opening}: unable to create DataVolume manifest: datasources.cdi.kubevirt.io "${sourceRef.name}" not found`;
  if (!sourceRef?.namespace?.includes("private")) return undefined;
  return `${opening}: not authorized to create DataVolume: User system:serviceaccount:${namespace}:default has insufficient permissions in clone source namespace ${sourceRef.namespace}`;
}

function outcomeOf(claimName: string, { source, storage }: DataVolumeSpec): Status {
  if (storage?.storageClassName?.includes("missing")) {
    const message = "PVC spec is missing accessMode and no storageClass to choose profile";
    return { conditions: [{ type: "Bound", status: "False", reason: "ErrClaimNotValid", message }] };
  }
  const url = source?.registry?.url;
  if (!url?.includes("unpullable")) return { phase: "Succeeded", claimName };
  const message = `failed to pull image: ${url.replace("docker://", "")}`;
  const conditions = [{ type: "Running", status: "False", reason: "ImagePullFailed", message }];
  return { phase: "ImportScheduled", claimName, conditions };
}
