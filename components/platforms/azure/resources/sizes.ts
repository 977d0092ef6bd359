import type { ArmClient } from "../connection/client";

interface Sku {
  resourceType: string;
  name: string;
  locationInfo?: { zones?: string[] }[];
  capabilities?: { name: string; value: string }[];
}

/**
 * What the control plane wants of its size and Azure says it lacks, which would else show only after the image has been
 * copied. `settings` are the claim's, as JSON. A size that Azure does not list is left for it to refuse.
 */
export async function findSizeProblems(client: ArmClient, settings: Record<string, string>): Promise<string[]> {
  const setting = (key: string): unknown => JSON.parse(settings[key] ?? "null");
  const [region, size] = [String(setting("region")), String(setting("controlPlane.size"))];
  const list = `/subscriptions/${client.cloud.subscriptionId}/providers/Microsoft.Compute/skus`;
  const skus = (await client.list(list, {
    filter: `location eq '${region}'`,
    mayBeForbidden: true,
  })) as unknown as Sku[];
  const sku = skus.find((it) => it.resourceType === "virtualMachines" && it.name.toLowerCase() === size.toLowerCase());
  if (!sku) return [];
  const has = (name: string): string | undefined =>
    sku.capabilities?.find((it) => it.name === name)?.value.toLowerCase();
  const zones = [...(sku.locationInfo?.[0]?.zones ?? [])].sort();
  const architecture = { x64: "amd64", arm64: "arm64" }[has("CpuArchitectureType") ?? ""];
  // The size may be a secret input, so it is not quoted.
  const problems = [
    (setting("controlPlane.zones") as unknown[]).some((zone) => !zones.includes(String(zone))) &&
      `has ${zones.length > 0 ? "only some" : "no"} zones in this region; set controlPlane.zones: [${zones.join(", ")}]`,
    architecture &&
      architecture !== (setting("controlPlane.architecture") ?? "amd64") &&
      `is an ${architecture} size; choose another, or set controlPlane.architecture: ${architecture}`,
    setting("controlPlane.acceleratedNetworking") &&
      has("AcceleratedNetworkingEnabled") === "false" &&
      "has no accelerated networking; choose another, or turn that off",
    setting("controlPlane.trustedLaunch") &&
      has("TrustedLaunchDisabled") === "true" &&
      "has no Trusted Launch; choose another, or turn that off",
  ];
  return problems.flatMap((problem) => (typeof problem === "string" ? [`controlPlane.size ${problem}.`] : []));
}
