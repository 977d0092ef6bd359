import { searchOf, type ClaimInputs } from "../resources/claim";
import type { ArmClient } from "../connection/client";
import type { ClusterSearch } from "./search";
import { holderOfClaim, type Owner } from "../cluster/tags";
import type { StoredResource, StoredState } from "../../../../lib/stored-state";

/** A resource in state that stands for something in Azure. */
export interface Recorded {
  resource: StoredResource;
  /** As azure-native names it, also on a stamp. */
  kind: string;
  /** Its id in Resource Manager. For one of muster's own containers and blobs, that of the account. */
  id: string;
}

/** A cluster as its state describes it, with a client for its subscription. */
export interface RecordedCluster {
  client: ArmClient;
  owner: Owner;
  search: ClusterSearch;
  state: StoredState;
  recorded: Recorded[];
}

export function isOwnType({ type }: StoredResource, name: string): boolean {
  return type.endsWith(`/muster:${name}`);
}

export function isAzureNative({ type }: StoredResource): boolean {
  return type.startsWith("azure-native:");
}

export function kindOf(resource: StoredResource): string {
  return isOwnType(resource, "ArmResource") ? (resource.inputs!.kind as string) : resource.type.split(":").at(-1)!;
}

export function recordedIn(resources: StoredResource[]): Recorded[] {
  return resources.flatMap((resource): Recorded[] => {
    const isInAzure = isAzureNative(resource) || isOwnType(resource, "ArmResource");
    const id = isOwnType(resource, "StorageObject") ? resource.inputs?.accountId : isInAzure && resource.id;
    return typeof id === "string" ? [{ resource, kind: kindOf(resource), id }] : [];
  });
}

/** Undefined for a state without a claim, which has made nothing. */
export function recordedCluster(
  state: StoredState,
  connect: (claim: ClaimInputs) => ArmClient,
): RecordedCluster | undefined {
  const claim = state.resources.find((resource) => isOwnType(resource, "ArmClaim"));
  if (!claim) return undefined;
  const inputs = claim.inputs as unknown as ClaimInputs;
  return {
    client: connect(inputs),
    owner: { infraId: inputs.infraId, holder: holderOfClaim(claim.id) },
    search: searchOf(inputs),
    state,
    recorded: recordedIn(state.resources),
  };
}
