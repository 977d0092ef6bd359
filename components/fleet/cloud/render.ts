import { formatBytes } from "../../../lib/quantity";
import type { Cloud } from "./cloud";
import { DEFAULT_TTL, type CloudPlan } from "./plan";
import { NEVER } from "./tags";

/** What is asked of the cloud. The images' ids and the chosen sizes need the cloud, and `preview` shows those. */
export function renderFleet(cloud: Cloud, plan: CloudPlan): object {
  const { name, place, section, firewall, hosts } = plan;
  const rendered = {
    platform: cloud.name,
    name,
    [cloud.name]: { ...section, [cloud.namespaceKey]: place.namespace },
    ttl: plan.ttlSeconds === undefined ? NEVER : (plan.ttl ?? DEFAULT_TTL),
    firewall: cloud.makesFirewall(section) ? firewall : undefined,
    vms: hosts.map(({ name: host, machine: { request, bootFormat } }) => {
      const { image, size, cpus, memoryBytes, rootDiskGiB, scratchDisks, spot, settings } = request;
      return {
        ...{ host, image, size: size ?? { atLeast: { cpus, memory: formatBytes(memoryBytes) } } },
        ...{ rootDiskGiB, scratchDisks, spot, ...settings },
        userData: bootFormat === "none" ? undefined : "[redacted]",
      };
    }),
  };
  return JSON.parse(JSON.stringify(rendered)) as object;
}
