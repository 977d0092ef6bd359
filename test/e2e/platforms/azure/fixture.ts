import { startAzurite } from "../../../../sandbox/azure/azurite";
import { call } from "../../../../sandbox/azure/http";
import { fetchIgnition } from "../../../../sandbox/azure/ignition";
import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { readDocument } from "../../../../stacks/document";
import { loadSpec } from "../../../../stacks/load";
import { azureInstall, stampInstall } from "../../../support/azure-assets";
import { scratchFolder } from "../../../support/files";
import { eventually } from "../../../support/program";
import type { TestCluster } from "../../cluster/cluster";
import { clusterContract, type PlatformFixture } from "../../cluster/contract";
import { expectValidBodies } from "../../support/bicep";

export const ownedBy = (infraId: string) => ({ [`kubernetes.io_cluster.${infraId}`]: "owned" });

/** One cluster, as the stand-in Resource Manager has it. */
export function inCloud(cluster: TestCluster, which: "public" | "stamp", group = `${cluster.infraId}-rg`) {
  const cloud = cluster.job.sandbox.azure[which];
  const groupId = `${SUBSCRIPTION}/resourceGroups/${group}`;
  const id = (path: string) => `${groupId}/providers/Microsoft.${path}`;
  const resources = () => cloud.store.within(groupId);
  const pointer = () => JSON.parse(cloud.providers.boots.get(`${cluster.infraId}-bootstrap`)!.customData).ignition;
  return {
    cloud,
    id,
    resources,
    pointer,
    get: (path: string): any => cloud.store.get(id(path)),
    names: (type: string) =>
      resources().flatMap((resource) => (resource.type.endsWith(`/${type}`) ? [resource.name] : [])),
    account: () =>
      cloud.providers.accounts.get(resources().find(({ type }) => type.endsWith("/storageAccounts"))?.name ?? ""),
    link: (): string => pointer().config.replace.source,
    fetch: (url: string, method = "GET", headers = {}) =>
      call(url, { method, headers, ca: cluster.job.sandbox.controlPlane.tls().cert }),
  };
}

/** What the CLI asks about the cluster's spec. */
export function custodyOf({ job }: TestCluster, env: object = {}, options: object = {}) {
  return loadSpec(readDocument(job.path("cluster.yaml")), { ...options, env: { ...job.env, ...env } }).custody;
}

/** Takes out of an example what the assets supply. */
export const FROM_ASSETS = { region: null, armEndpoint: null, baseDomainResourceGroup: null, image: null };

/** Each id that the machine API, the cloud provider and the ingress operator ask for, and whether it exists. */
export function lookedUp(cluster: TestCluster, which: "public" | "stamp") {
  const { store } = cluster.job.sandbox.azure[which];
  const { masters, workerSets, dns } = cluster.assets.install!;
  const ids = [...masters!, ...workerSets!.map(({ providerSpec }) => providerSpec)].flatMap((spec) => {
    const named = (type: string, name?: string, group = spec.resourceGroup) =>
      name &&
      (name.startsWith("/") ? name : `${SUBSCRIPTION}/resourceGroups/${group}/providers/Microsoft.${type}/${name}`);
    return [
      named(`Network/virtualNetworks/${spec.vnet}/subnets`, spec.subnet, spec.networkResourceGroup),
      named("Network/loadBalancers", spec.publicLoadBalancer),
      named("Network/loadBalancers", spec.internalLoadBalancer),
      named("Network/networkSecurityGroups", `${cluster.infraId}-nsg`),
      named("ManagedIdentity/userAssignedIdentities", spec.managedIdentity),
      named("Compute/availabilitySets", spec.availabilitySet),
      spec.image.resourceID && SUBSCRIPTION + spec.image.resourceID,
    ];
  });
  const all: string[] = [...ids, ...Object.values<any>(dns!).map((zone) => zone?.id)].filter(Boolean);
  return Object.fromEntries(all.map((id) => [id, store.within(id.replace(/\/latest$/, "")).length > 0]));
}

/** The shared contract, and then Bicep's check of all that it sent. */
export function armContract(example: string, which: "public" | "stamp") {
  const newJob = clusterContract(armFixture(example, which));
  test("Bicep finds no fault in any body", async () =>
    expectValidBodies((await newJob({ pod: false })).sandbox.azure[which]));
}

export function armFixture(example: string, which: "public" | "stamp"): PlatformFixture {
  const of = (cluster: TestCluster) => inCloud(cluster, which);
  return {
    example,
    install: (names) => (which === "public" ? azureInstall(names) : stampInstall(names)),
    lookedUp: async (cluster) => lookedUp(cluster, which),
    prepare(_job, role) {
      if (role === "main") return FROM_ASSETS;
      // An older release on Azure cannot name its VHD. The neighbour's link is of the other kind there, and soon dead.
      const onAzure = which === "public" && { image: {}, allowSharedKeyAccess: false };
      return { ...FROM_ASSETS, ...onAzure, bootstrapMachine: { sasLifetime: "15s" } };
    },
    harmfulChange: { controlPlane: { diskType: "Standard_LRS" } },

    async objects(cluster) {
      const { cloud, resources, account } = of(cluster);
      const records = cloud.store
        .within(BASE_ZONE)
        .filter(({ name }) => name.endsWith(`.${cluster.assets.clusterName}`));
      const found = Object.fromEntries([...resources(), ...records].map(({ id, etag }) => [id, etag]));
      const blobs = {
        "bootstrap container": "ignition?restype=container",
        "bootstrap blob": "ignition/bootstrap.ign?",
      };
      for (const [name, path] of Object.entries({ ...blobs, "vhd container": "vhd?restype=container" })) {
        const reply = await account()?.send("HEAD", path);
        if (reply?.status === 200) found[name] = reply.headers.etag!;
      }
      return found;
    },

    bootedWith: async (cluster, host) => of(cluster).cloud.providers.boots.get(host)?.ignition,

    loseBootstrapMachine: (cluster) =>
      of(cluster).cloud.providers.remove(of(cluster).id(`Compute/virtualMachines/${cluster.infraId}-bootstrap`)),

    async addMarked(cluster) {
      const name = `*.apps.${cluster.assets.clusterName}`;
      of(cluster).cloud.seed(`${BASE_ZONE}/A/${name}`, { metadata: ownedBy(cluster.infraId) });
      return `A ${name}.example.com`;
    },

    secrets(cluster) {
      const signature = new URL(of(cluster).link()).searchParams.get("sig")!;
      return [signature, encodeURIComponent(signature), of(cluster).account()!.key];
    },

    async windowPassed(neighbour) {
      const { fetch, link } = of(neighbour);
      await eventually(async () => (await fetch(link(), "HEAD")).status === 403);
      expect(Date.parse(new URL(link()).searchParams.get("se")!)).toBeLessThanOrEqual(Date.now());
    },

    async whileBootstrapping(cluster) {
      const { fetch, link, account, pointer } = of(cluster);
      const source = link();
      const [url, token] = source.split("?") as [string, string];
      const refusal = async (...request: Parameters<typeof fetch>) => {
        const { status, text } = await fetch(...request);
        return `${status} ${/<Code>(\w+)/.exec(text)?.[1]}`;
      };
      expect((await fetch(source)).text).toBe(cluster.assets.bootstrapIgnition);
      expect(await refusal(url)).toBe("403 AuthorizationFailure");
      expect(await refusal(source, "PUT", { "x-ms-blob-type": "BlockBlob" })).toBe(
        "403 AuthorizationPermissionMismatch",
      );
      expect(await refusal(source, "DELETE")).toBe("403 AuthorizationPermissionMismatch");
      expect((await account()!.send("PUT", "ignition/other?", { "x-ms-blob-type": "BlockBlob" })).status).toBe(201);
      expect(await refusal(`${url.replace("bootstrap.ign", "other")}?${token}`)).toBe("403 AuthorizationFailure");

      const wrongHash = JSON.stringify({ ignition: pointer() }).replace("sha512-", "sha512-0");
      await expect(fetchIgnition(wrongHash, { systemCas: [], resolves: () => true })).rejects.toThrow(/its hash/);

      // The account's own port speaks only TLS, so a twin with the same key shows that the token refuses http too.
      const twin = await startAzurite(account()!, scratchFolder());
      try {
        const reply = await globalThis.fetch(`${twin.origin}${new URL(url).pathname}?${token}`);
        expect(await reply.text()).toContain("AuthorizationProtocolMismatch");
      } finally {
        await twin.stop();
      }
      return async () => expect((await fetch(source)).status).toBe(404);
    },
  };
}
