import { admitBody, admitVersion } from "../../../sandbox/azure/admission";
import { admitBoot } from "../../../sandbox/azure/boot-rules";
import { fetchIgnition } from "../../../sandbox/azure/ignition";
import { Providers } from "../../../sandbox/azure/providers";
import { Store } from "../../../sandbox/azure/store";

const GROUP = "/subscriptions/s/resourceGroups/g";
const id = (path: string) => `${GROUP}/providers/Microsoft.${path}`;
const [VNET, NIC] = [id("Network/virtualNetworks/net"), id("Network/networkInterfaces/nic")];

function newCloud() {
  const store = new Store();
  const providers = new Providers(store, { tls: {} } as any);
  const put = async (target: string, properties: object = {}) => {
    const resource = store.draft(target, { properties });
    const provision = providers.prepare(resource, store.get(target));
    store.save(resource);
    await provision?.();
  };
  store.save(store.draft(GROUP, {}));
  return { store, put };
}

test("a reference to what is missing is refused, and so is deleting what is in use", async () => {
  const { store, put } = newCloud();
  const inSubnet = { ipConfigurations: [{ name: "ip", properties: { subnet: { id: `${VNET}/subnets/a` } } }] };
  await expect(put(`${VNET}/subnets/a`)).rejects.toMatchObject({ code: "ParentResourceNotFound" });
  await put(VNET);
  await expect(put(NIC, inSubnet)).rejects.toMatchObject({ code: "InvalidResourceReference" });
  await put(`${VNET}/subnets/a`);
  await put(NIC, inSubnet);
  expect(() => store.remove(VNET)).toThrow(/is in use by .*nic/);
  expect(store.remove(GROUP)).toHaveLength(4);
});

test("writing a parent without its children deletes them", async () => {
  const { store, put } = newCloud();
  for (const target of [VNET, `${VNET}/subnets/a`, VNET]) await put(target);
  expect(store.get(`${VNET}/subnets/a`)).toBeUndefined();
});

test("a VM's custom data cannot change, and its disk outlives it unless told otherwise", async () => {
  const { store, put } = newCloud();
  const target = id("Compute/virtualMachines/vm");
  const vm = (version: string) => ({
    osProfile: { adminPassword: "p", customData: btoa(JSON.stringify({ ignition: { version } })) },
    storageProfile: { osDisk: { name: "disk" } },
  });
  await put(target, vm("3.2.0"));
  await put(target, vm("3.2.0"));
  await expect(put(target, vm("3.3.0"))).rejects.toMatchObject({ code: "PropertyChangeNotAllowed" });
  store.remove(target);
  await expect(put(target, vm("3.2.0"))).rejects.toThrow(/disk .* already exists/);
});

test("a VM boots only an image of its architecture, with Trusted Launch only if that has it, and in a zone that exists", async () => {
  const { store, put } = newCloud();
  const image = id("Compute/galleries/g/images/i");
  for (const target of [id("Compute/galleries/g"), image]) await put(target);
  const storageProfile = { imageReference: { id: `${image}/versions/latest` } };
  const boot =
    (properties: object, rest: object = {}) =>
    () =>
      admitBoot({ ...rest, properties: { storageProfile, ...properties } } as any, store);
  expect(boot({ hardwareProfile: { vmSize: "Standard_D8s_v5" } }, { location: "eastus", zones: ["1"] })).not.toThrow();
  expect(boot({ hardwareProfile: { vmSize: "Standard_D8ps_v5" } })).toThrow(/CPU architecture/);
  expect(boot({ securityProfile: { securityType: "TrustedLaunch" } })).toThrow(/does not support Trusted Launch/);
  expect(boot({}, { location: "westus", zones: ["1"] })).toThrow(/no availability zones/);
});

test("DNS drops a key that it dislikes without a word", async () => {
  const { store, put } = newCloud();
  await put(id("Network/dnszones/a"));
  await put(id("Network/dnszones/a/A/b"), { metadata: { "Managed By": "me", team: "us" } });
  expect(store.get(id("Network/dnszones/a/A/b"))?.properties.metadata).toEqual({ team: "us" });
});

test("a stamp takes only its profile", () => {
  const balancer = "Microsoft.Network/loadBalancers";
  admitVersion(balancer, "2018-11-01", true);
  admitVersion(balancer, "2024-05-01", false);
  expect(() => admitVersion(balancer, "2024-05-01", true)).toThrow(/no API version 2024-05-01/);
  expect(() => admitBody(balancer, { location: "l", sku: { name: "Standard" } }, true)).toThrow(/only the Basic/);
  expect(() => admitBody(balancer, { location: "l" }, false)).toThrow(/retired/);
  expect(() => admitBody(balancer, { location: "l", probes: [] }, true)).toThrow(/belongs under properties/);
});

test("a VM fetches nothing from outside this machine", async () => {
  const pointer = { ignition: { version: "3.2.0", config: { replace: { source: "https://blob.invalid/a" } } } };
  await expect(fetchIgnition(JSON.stringify(pointer), { systemCas: [], resolves: () => true })).rejects.toThrow(
    /does not reach blob.invalid/,
  );
});
