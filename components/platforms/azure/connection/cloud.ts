import type { Input } from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";

/** How to reach one subscription. It is kept in state, so credentials are no part of it. */
export interface ArmCloud {
  /** Resource Manager's URL, with no path. */
  endpoint: string;
  subscriptionId: string;
  apiProfile: keyof typeof API_VERSIONS;
  /** Further CAs to trust, as PEM. */
  trustBundle?: string;
}

export interface CloudArgs extends Pick<ArmCloud, "apiProfile"> {
  endpoint: Input<string>;
  subscriptionId: Input<string>;
  trustBundle?: Input<string | undefined>;
}

/** By resource type, or by provider where its types share one. */
const API_VERSIONS = {
  current: {
    metadata: "2022-09-01",
    blobs: "2021-12-02",
    resources: "2024-03-01",
    "microsoft.authorization": "2022-04-01",
    "microsoft.compute": "2024-11-01",
    "microsoft.compute/disks": "2024-03-02",
    "microsoft.compute/snapshots": "2024-03-02",
    "microsoft.compute/diskencryptionsets": "2024-03-02",
    "microsoft.compute/galleries": "2024-03-03",
    "microsoft.compute/skus": "2021-07-01",
    "microsoft.managedidentity": "2023-01-31",
    "microsoft.network": "2024-05-01",
    "microsoft.network/dnszones": "2018-05-01",
    "microsoft.network/privatednszones": "2024-06-01",
    "microsoft.storage": "2024-01-01",
  },
  "2020-09-01-hybrid": {
    metadata: "2015-01-01",
    blobs: "2019-02-02",
    resources: "2018-05-01",
    "microsoft.compute": "2020-06-01",
    "microsoft.compute/disks": "2019-07-01",
    "microsoft.compute/snapshots": "2019-07-01",
    "microsoft.network": "2018-11-01",
    "microsoft.network/dnszones": "2016-04-01",
    "microsoft.storage": "2019-06-01",
  },
};

export function serviceVersion({ apiProfile }: ArmCloud, service: "metadata" | "blobs"): string {
  return API_VERSIONS[apiProfile][service];
}

/** Undefined for a provider that muster creates nothing with. */
export function apiVersion({ apiProfile }: ArmCloud, id: string): string | undefined {
  const versions: Record<string, string | undefined> = API_VERSIONS[apiProfile];
  const [, type = "resources", provider = ""] = /.*\/providers\/(([^/]+)\/[^/]+)/.exec(id.toLowerCase()) ?? [];
  return versions[type] ?? versions[provider];
}

/** Throws, and names both, unless the two are one subscription at one endpoint. */
export function requireSameCloud(recorded: ArmCloud, current: ArmCloud): void {
  const describe = ({ subscriptionId, endpoint }: ArmCloud): string => `${subscriptionId} at ${endpoint}`.toLowerCase();
  if (describe(recorded) === describe(current)) return;
  throw new MusterError(
    `This stack is in the subscription ${describe(recorded)}, and the spec or the environment points at ` +
      `${describe(current)}. Switch back, or give that subscription a stack of its own with --stack. ` +
      "If all that the stack had is gone for good, drop it: muster down --forget, or pulumi stack rm --force.",
  );
}

/** The endpoint that the environment forces on a run, whatever its spec or state says. */
export function forcedEndpoint(apiProfile: ArmCloud["apiProfile"], env: Env): string | undefined {
  const given = apiProfile === "current" ? env.ARM_METADATA_HOSTNAME : env.MUSTER_AZURESTACK_ENDPOINT;
  return given ? `https://${given.replace(/^https:\/\/|\/$/g, "")}` : undefined;
}

export function groupId({ subscriptionId }: Pick<ArmCloud, "subscriptionId">, group: string): string {
  return `/subscriptions/${subscriptionId}/resourceGroups/${group}`;
}

/** `path` is such as `Microsoft.Network/loadBalancers/name`. */
export function resourceId(cloud: Pick<ArmCloud, "subscriptionId">, group: string, path: string): string {
  return `${groupId(cloud, group)}/providers/${path}`;
}
