import type { Service } from "./config";

export type Request = <T>(service: Service, method: string, path: string, body?: object) => Promise<T>;

/** What the cloud has from the start. No name is one of those that the Nova example gives its flavors. */
export const SEED = {
  flavors: [
    { name: "s1.small", vcpus: 1, ram: 2048, disk: 20 },
    { name: "s1.medium", vcpus: 2, ram: 4096, disk: 40 },
    { name: "s1.large", vcpus: 4, ram: 8192, disk: 80 },
    { name: "s1.xlarge", vcpus: 8, ram: 16_384, disk: 160 },
    // Many clouds have flavors with no disk, whose servers boot from a volume.
    { name: "v1.large", vcpus: 16, ram: 65_536, disk: 0 },
  ],
  images: [
    ["ubuntu", "22.04"],
    ["ubuntu", "24.04"],
    ["debian", "12"],
    ["debian", "13"],
    ["rocky", "9"],
  ],
  networks: [
    { name: "public", cidr: "127.96.0.0/16", "router:external": true },
    { name: "private", cidr: "127.97.0.0/16", shared: true },
  ],
};

export async function seed(request: Request): Promise<void> {
  for (const flavor of SEED.flavors) await request("nova", "POST", "/flavors", { flavor });
  for (const [distro, version] of SEED.images) {
    const { id } = await request<{ id: string }>("glance", "POST", "/images", {
      name: `${distro}-${version}`,
      os_distro: distro,
      os_version: version,
      disk_format: "raw",
      container_format: "bare",
      visibility: "public",
    });
    // An image is active only once it has data. Nothing reads it.
    await request("glance", "PUT", `/images/${id}/file`, Buffer.alloc(1024));
  }
  for (const { cidr, ...given } of SEED.networks) {
    const { network } = await request<{ network: { id: string } }>("neutron", "POST", "/networks", { network: given });
    // Neutron refuses DHCP on a loopback range.
    const subnet = { name: given.name, network_id: network.id, cidr, ip_version: 4, enable_dhcp: false };
    await request("neutron", "POST", "/subnets", { subnet });
  }
}
