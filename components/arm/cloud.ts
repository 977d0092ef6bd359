/** How to reach one subscription. It is kept in state, so credentials are no part of it. */
export interface ArmCloud {
  /** Resource Manager's URL, with no path. */
  endpoint: string;
  subscriptionId: string;
  apiProfile: keyof typeof API_VERSIONS;
  /** Further CAs to trust, as PEM. */
  trustBundle?: string;
}

/** By resource type, or by provider where its types share one. */
const API_VERSIONS = {
  current: {
    metadata: "2022-09-01",
    blobs: "2021-12-02",
    resources: "2024-03-01",
    "microsoft.compute": "2024-11-01",
    "microsoft.compute/diskencryptionsets": "2024-03-02",
    "microsoft.compute/galleries": "2024-03-03",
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
    "microsoft.network": "2018-11-01",
    "microsoft.network/dnszones": "2016-04-01",
    "microsoft.storage": "2019-06-01",
  },
};

export function serviceVersion({ apiProfile }: ArmCloud, service: "metadata" | "blobs"): string {
  return API_VERSIONS[apiProfile][service];
}

export function apiVersion({ apiProfile }: ArmCloud, id: string): string {
  const versions: Record<string, string | undefined> = API_VERSIONS[apiProfile];
  const [, type = "resources", provider = ""] = /\/providers\/(([^/]+)\/[^/]+)/.exec(id.toLowerCase()) ?? [];
  const version = versions[type] ?? versions[provider];
  if (!version) throw new Error(`The profile ${apiProfile} has no API version for ${type}.`);
  return version;
}

export function groupId({ subscriptionId }: ArmCloud, group: string): string {
  return `/subscriptions/${subscriptionId}/resourceGroups/${group}`;
}

/** `path` is such as `Microsoft.Network/loadBalancers/name`. */
export function resourceId(cloud: ArmCloud, group: string, path: string): string {
  return `${groupId(cloud, group)}/providers/${path}`;
}
