import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../lib/kube/objects";
import { poll } from "../../../lib/poll";

export interface Named {
  name: string;
  namespace: string;
}

interface FluxRelease extends LiveObject {
  spec: { suspend?: boolean; releaseName?: string; targetNamespace?: string; storageNamespace?: string };
}

const GROUP = "helm.toolkit.fluxcd.io";

/** The URL path of a Flux HelmRelease, if there is one. Flux has dropped API versions, so the cluster is asked which. */
export async function findFluxRelease(client: KubeClient, flux: Named, release: Named): Promise<string | undefined> {
  const group = await client.get<{ preferredVersion: { groupVersion: string } }>(`/apis/${GROUP}`);
  if (!group) return undefined;
  const path = `${collectionPath(group.preferredVersion.groupVersion, "helmreleases", flux.namespace)}/${flux.name}`;
  const object = await client.get<FluxRelease>(path);
  if (object) requireSameRelease(object, flux, release);
  return object && path;
}

/** Refuses a HelmRelease that manages another release, which would be left running with nothing to manage it. */
function requireSameRelease({ spec }: FluxRelease, flux: Named, release: Named): void {
  const name = spec.releaseName || [spec.targetNamespace, flux.name].filter(Boolean).join("-");
  const [target, storage] = [spec.targetNamespace || flux.namespace, spec.storageNamespace || flux.namespace];
  if (name === release.name && target === release.namespace && storage === target) return;
  const fix =
    storage === target
      ? `To take it over, set name: ${name} and namespace: ${target}.`
      : `Its history is kept in ${storage}, where Helm does not look; move its sh.helm.release Secrets and set its storageNamespace first.`;
  throw new MusterError(
    `The Flux HelmRelease ${flux.namespace}/${flux.name} manages the release ${target}/${name}, and was not touched. ${fix} To leave it alone, set fluxRelease: false.`,
  );
}

/** Flux uninstalls the release of a deleted HelmRelease unless it is suspended, so only that very version is deleted. */
export async function retireFluxRelease(client: KubeClient, path: string, timeoutSeconds: number): Promise<void> {
  const subject = `The Flux HelmRelease ${path.replace(/.*\/namespaces\/(.*)\/helmreleases/, "$1")}`;
  let object: FluxRelease | undefined;
  const isGone = async (): Promise<boolean> => {
    object = await client.request<FluxRelease>("PATCH", path, { body: { spec: { suspend: true } }, tolerate: [404] });
    if (!object) return true;
    if (object.spec.suspend !== true) {
      throw new MusterError(
        `${subject} did not stay suspended, so deleting it would uninstall the release. Find what resets spec.suspend.`,
      );
    }
    const { uid, resourceVersion, deletionTimestamp } = object.metadata;
    const body = { preconditions: { uid, resourceVersion } };
    if (!deletionTimestamp) await client.request("DELETE", path, { body, tolerate: [404, 409] });
    return !(await client.get(path));
  };
  const onTimeout = (): Error =>
    new MusterError(
      `${subject} is suspended, but still there after ${formatDuration(timeoutSeconds)}, with the finalizers [${object?.metadata.finalizers?.join(", ") ?? ""}]. ` +
        "If helm-controller no longer runs, remove its finalizer. If a Kustomization brings it back, take it out there.",
    );
  await poll(isGone, { timeoutSeconds, intervalMs: 500, onTimeout });
}
