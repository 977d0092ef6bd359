import { GITHUB } from "../../../../sandbox/azure/login";
import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { playInstall } from "../../../../sandbox/openshift/install";
import { infraIdOf } from "../../../support/assets";
import { azureInstall, everyFeature, stampInstall } from "../../../support/azure-assets";
import { ok } from "../../../support/program";
import { TestCluster } from "../../cluster/cluster";
import { expectValidBodies } from "../../support/bicep";
import { useOwnSandbox } from "../../support/job";
import { longTest } from "../../support/long";
import { FROM_ASSETS, inCloud, lookedUp } from "./fixture";

// The sandbox's API server plays the cluster, so the tests run in order: only the last completes its bootstrap.

const newJob = useOwnSandbox();
const newer = (clusterName: string) => ({ clusterName, infraId: infraIdOf(clusterName), naming: "newer" as const });
const missing = (...args: Parameters<typeof lookedUp>) =>
  Object.entries(lookedUp(...args)).filter(([, exists]) => !exists);

test("a private cluster of 4.19 on a stamp has all that its workers look up, and keeps its bootstrap after a timeout", async () => {
  const install = stampInstall(newer("slow"), { count: 1, installConfig: { publish: "Internal" } });
  const spec = { ...FROM_ASSETS, bootstrapMachine: null };
  const cluster = new TestCluster(await newJob({ pod: false }), "azurestack.yaml", "slow", spec, install);
  const { infraId } = cluster;
  const { cloud, id, get } = inCloud(cluster, "stamp");
  const { status, stderr } = await cluster.muster("up", "--wait", "bootstrap", "--timeout", "1s");
  expect([status, stderr]).toEqual([1, expect.stringContaining("The bootstrap machine is still there")]);
  expect(Object.keys(cluster.job.addresses())).toHaveLength(2);

  const set = id(`Compute/availabilitySets/${infraId}_control-plane-as`);
  expect([lookedUp(cluster, "stamp")[set], missing(cluster, "stamp")]).toEqual([true, []]);
  for (const host of ["bootstrap", "master-0"])
    expect(get(`Compute/virtualMachines/${infraId}-${host}`).properties.availabilitySet.id).toBe(set);
  const [frontend] = get(`Network/loadBalancers/${infraId}-internal`).properties.frontendIPConfigurations;
  expect(cloud.store.get(`${BASE_ZONE}/A/api.slow`)?.properties.ARecords).toEqual([
    { ipv4Address: frontend.properties.privateIPAddress },
  ]);
  expect(get(`Network/loadBalancers/${infraId}`).properties.loadBalancingRules).toEqual([]);
  await expectValidBodies(cloud);
});

longTest(
  "arm64, Trusted Launch, one's own identity and no shared keys, with a token of GitHub's that the wait outlasts",
  async () => {
    const identity = `${SUBSCRIPTION}/resourceGroups/dns/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;
    const changes = everyFeature(infraIdOf("arm"), identity);
    const install = azureInstall(newer("arm"), {
      ...changes,
      installConfig: { ...changes.installConfig, publish: "Internal" },
    });
    const spec = { ...FROM_ASSETS, image: { vhd: "https://images.example.com/rhcos-azure.aarch64.vhd" } };
    const cluster = new TestCluster(await newJob({ pod: false }), "azure.yaml", "arm", spec, install);
    const { job, infraId } = cluster;
    const { cloud, get, names, link, fetch, account } = inCloud(cluster, "public");
    cloud.seed(identity);
    Object.assign(job.env, {
      ARM_CLIENT_SECRET: undefined,
      ARM_OIDC_TOKEN: cloud.login.federatedToken(),
      ACTIONS_ID_TOKEN_REQUEST_URL: cloud.origin + GITHUB.path,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: GITHUB.requestToken,
    });
    const running = cluster.start("up", "--wait", "bootstrap");
    await running.printed(/bootstrap is not complete|error:/);
    const master = get(`Compute/virtualMachines/${infraId}-master-0`) ?? (await ok(running.result));

    expect(missing(cluster, "public")).toEqual([]);
    expect(master).toMatchObject({
      zones: ["2"],
      tags: { cost: "ci", team: "platform" },
      properties: {
        hardwareProfile: { vmSize: "Standard_D8ps_v6" },
        securityProfile: {
          securityType: "TrustedLaunch",
          uefiSettings: { secureBootEnabled: true, vTpmEnabled: false },
        },
      },
    });
    expect(Object.keys(master.identity.userAssignedIdentities)).toEqual([identity]);
    expect(get(`Network/networkInterfaces/${infraId}-master-0-nic`).properties.enableAcceleratedNetworking).toBe(true);
    expect(get(`Network/loadBalancers/${infraId}`).properties).toMatchObject({
      loadBalancingRules: [],
      outboundRules: [{ name: "outbound-rule-v4" }],
    });
    expect([names("publicIPAddresses"), names("images")]).toEqual([[`${infraId}-pip-v4`], [`${infraId}-gen2`]]);

    const url = link();
    expect(cloud.providers.boots.get(`${infraId}-bootstrap`)?.ignition).toBe(cluster.assets.bootstrapIgnition);
    expect((await fetch(url, "DELETE")).text).toContain("AuthorizationPermissionMismatch");
    const rights = { signedServices: "b", signedResourceTypes: "o", signedPermission: "r", signedExpiry: "2999-01-01" };
    const withKey = await fetch(`${url.split("?")[0]}?${account()!.accountSas(rights)}`);
    expect(withKey.text).toContain("KeyBasedAuthenticationNotPermitted");

    cloud.login.expireFederatedTokens();
    await playInstall(job.admin, "etcd-released");
    await ok(running.result);
    expect([names("virtualMachines"), (await fetch(url)).status]).toEqual([[`${infraId}-master-0`], 404]);
    for (const secret of [GITHUB.requestToken, job.env.ARM_OIDC_TOKEN!, url.split("sig=")[1]!])
      expect(cluster.stateText() + cluster.log).not.toContain(secret);
    await expectValidBodies(cloud);
  },
);
