import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { ok } from "../../../support/program";
import { longTest } from "../../support/long";
import { names, useAzure } from "./clusters";
import { inCloud } from "./fixture";

const newCluster = useAzure();

longTest(
  "a private cluster uses a group, a network and an image of the user's, and leaves them as they were",
  async () => {
    const theirs = `${SUBSCRIPTION}/resourceGroups/theirs`;
    const [vnet, image, keys] = [
      "Network/virtualNetworks/net",
      "Compute/images/rhcos",
      "Compute/diskEncryptionSets/keys",
    ].map((path) => `${theirs}/providers/Microsoft.${path}`);
    const cluster = await newCluster("azure.yaml", "private", {
      private: true,
      outboundType: "UserDefinedRouting",
      resourceGroup: "given",
      baseDomainResourceGroup: null,
      existingNetwork: { resourceGroup: "theirs", name: "net", controlPlaneSubnet: "a", computeSubnet: "b" },
      image: { vhd: null, id: image },
      bootstrapMachine: null,
      controlPlane: {
        count: 1,
        zones: [],
        size: "Standard_D16s_v5",
        diskSizeGB: 256,
        diskEncryptionSet: keys,
        encryptionAtHost: true,
      },
    });
    const { infraId } = cluster;
    const { cloud, get, names: named, resources } = inCloud(cluster, "public", "given");
    for (const id of [`${SUBSCRIPTION}/resourceGroups/given`, theirs, vnet, `${vnet}/subnets/a`, image, keys])
      cloud.seed(id!);
    const refused = await cluster.muster("up");
    expect(refused.stderr).toContain(
      "subnets/b does not exist. muster does not create it; check existingNetwork.computeSubnet.",
    );
    expect(names(resources())).toEqual(["given"]);

    cloud.seed(`${vnet}/subnets/b`);
    const before = cloud.store.within(theirs);
    await ok(cluster.muster("up"));
    expect(["publicIPAddresses", "loadBalancers", "securityRules", "A"].map((type) => named(type).sort())).toEqual([
      [],
      [`${infraId}-internal`],
      ["apiserver_in"],
      ["api", "api-int"],
    ]);
    expect(get(`Compute/virtualMachines/${infraId}-master-0`).properties).toMatchObject({
      hardwareProfile: { vmSize: "Standard_D16s_v5" },
      availabilitySet: { id: expect.stringMatching(`/${infraId}-cluster$`) },
      securityProfile: { encryptionAtHost: true },
      storageProfile: {
        imageReference: { id: image },
        osDisk: { diskSizeGB: 256, managedDisk: { diskEncryptionSet: { id: keys } } },
      },
    });
    expect(cloud.store.within(theirs).filter(({ type }) => type.endsWith("/roleAssignments"))).toHaveLength(1);

    await ok(cluster.muster("down"));
    expect([names(resources()), cloud.store.within(theirs)]).toEqual([["given"], before]);
  },
);

longTest("a private cluster's public load balancer is only a way out, and its images may be managed ones", async () => {
  const changes = { private: true, image: { gallery: false }, controlPlane: { count: 1 } };
  const cluster = await newCluster("azure.yaml", "inner", changes);
  const { infraId } = cluster;
  const { cloud, get, names: named } = inCloud(cluster, "public");
  await ok(cluster.muster("up"));
  expect(get(`Network/loadBalancers/${infraId}`).properties).toMatchObject({
    loadBalancingRules: [],
    outboundRules: [{ name: "outbound-rule-v4" }],
  });
  expect([named("publicIPAddresses"), named("images").sort()]).toEqual([
    [`${infraId}-pip-v4`],
    [infraId, `${infraId}-gen2`],
  ]);
  expect(cloud.store.get(`${BASE_ZONE}/CNAME/api.inner`)).toBeUndefined();
});
