import { randomUUID } from "node:crypto";
import type { CloudGuests, GuestVm } from "../cloud-guests";
import { admitSize, LINUX, marketplace, overQuota, REGIONS, skusIn, usages } from "./compute-catalog";
import type { ArmRequest, Extension, Provisioning } from "./extension";
import { listen, Refusal, type Answer, type Listener, type Tls } from "./http";
import { pageOf } from "./lists";
import { at, entries, typeOf, type Properties, type Resource } from "./resource";
import { SUBSCRIPTION, type ResourceManager } from "./resource-manager";

/** What only the instance view tells of a VM. */
interface Instance {
  guest: GuestVm;
  power?: "running" | "stopped";
  failure?: Refusal;
}

type Route = [method: string, path: RegExp, answer: (parts: string[], request: ArmRequest) => unknown];

const LOCATION = String.raw`^/subscriptions/[^/]+/providers/Microsoft\.Compute/locations/\w+`;
const VM = String.raw`^(.*/Microsoft\.Compute/virtualMachines/[^/]+)`;
const COMMUNITY_VERSIONS = ["42.0.9", "42.0.10"];

/** What fleets use of Azure's compute provider. A VM with a fleet's tag gets a guest, and any other boots Ignition. */
export class Compute implements Extension {
  /** A test may publish a further version. */
  readonly images = marketplace();
  /** By the VM's id in lower case. */
  private readonly instances = new Map<string, Instance>();
  private logs?: Promise<Listener>;

  constructor(
    private readonly manager: ResourceManager,
    private readonly guests: CloudGuests,
    private readonly tls: Tls,
  ) {}

  private readonly routes: Route[] = [
    ["GET", /^(\/subscriptions\/[^/]+)\/locations$/, ([subscription], { url }) => this.regions(subscription!, url)],
    ["GET", /\/providers\/Microsoft\.Compute\/skus$/, (_, { url }) => this.skus(url)],
    ["GET", new RegExp(`${LOCATION}/usages$`), () => ({ value: usages() })],
    [
      "GET",
      new RegExp(`${LOCATION}/publishers/(.+)/artifacttypes/vmimage/offers/(.+)/skus/(.+)/versions(?:/(.+))?$`),
      (parts) => this.image(parts.slice(0, 3).join(":"), parts[3]),
    ],
    [
      "GET",
      new RegExp(`${LOCATION}/communityGalleries/Fedora-[\\w-]+/images/[\\w-]+(/versions)?$`),
      ([isList], { url }) =>
        isList
          ? pageOf(
              COMMUNITY_VERSIONS.map((name) => ({ name })),
              url,
            )
          : { properties: { ...LINUX, osType: "Linux" } },
    ],
    [
      "GET",
      /^(.*\/resourceGroups\/[^/]+)\/providers\/[^/]+\/(virtualMachines|networkInterfaces|publicIPAddresses)$/,
      (_, { id, url }) => pageOf(this.manager.store.within(id), url),
    ],
    ["GET", new RegExp(`${VM}/instanceView$`), ([id]) => this.instanceView(id!)],
    ["POST", new RegExp(`${VM}/(start|restart)$`), ([id, action]) => this.restart(id!, action!)],
    ["POST", new RegExp(`${VM}/retrieveBootDiagnosticsData$`), ([id]) => this.linkToLog(id!)],
    ["PATCH", /^(.*)$/, ([id], { body }) => this.patch(id!, JSON.parse(body) as Properties)],
  ];

  async answer(request: ArmRequest): Promise<Answer | undefined> {
    const route = this.routes.find(([method, path]) => method === request.method && path.test(request.id));
    return route && { status: 200, body: await route[2](route[1].exec(request.id)!.slice(1), request) };
  }

  prepare(vm: Resource, earlier: Resource | undefined): Provisioning | void {
    const tags = (vm.tags ?? {}) as Record<string, string | undefined>;
    if (!vm.type.endsWith("/virtualMachines") || !tags["muster-fleet"]) return;
    const id = (vm.properties.vmId = at<string>(earlier, "properties.vmId") ?? randomUUID());
    if (earlier) return;
    this.admit(vm);
    const userData = Buffer.from(at<string>(vm, "properties.osProfile.customData") ?? "", "base64");
    const guest: GuestVm = {
      ...{ cloud: "azure", fleet: tags["muster-fleet"], host: tags["muster-host"], id, userData },
      vanish: () => this.manager.providers.remove(vm.id),
      powerOff: () => Promise.resolve((instance.power = "stopped")),
    };
    const instance: Instance = { guest };
    const refusal = this.guests.refusalOf(guest);
    if (refusal === "overQuota") throw overQuota();
    return async () => {
      this.instances.set(vm.id.toLowerCase(), instance);
      this.manager.providers.boots.set(vm.name, { customData: userData.toString() });
      if (refusal)
        throw (instance.failure = new Refusal(
          409,
          "AllocationFailed",
          "There is not enough capacity for this VM size.",
        ));
      instance.power = "running";
      await this.guests.run(guest, this.addressesOf(vm));
    };
  }

  removed({ id }: Resource): void {
    const instance = this.instances.get(id.toLowerCase());
    if (instance) this.guests.remove(instance.guest.id);
    this.instances.delete(id.toLowerCase());
  }

  async stop(): Promise<void> {
    (await this.logs)?.close();
  }

  private admit(vm: Resource): void {
    admitSize(vm);
    const { publisher, offer, sku, version } = at<Record<string, string>>(
      vm,
      "properties.storageProfile.imageReference",
    )!;
    if (publisher) this.image(`${publisher}:${offer}:${sku}`, version === "latest" ? undefined : version);
    const keys = at<{ keyData: string }[]>(vm, "properties.osProfile.linuxConfiguration.ssh.publicKeys") ?? [];
    if (keys.some(({ keyData }) => !/^ssh-(rsa|ed25519) /.test(keyData)))
      throw new Refusal(400, "InvalidParameter", "The value of linuxConfiguration.ssh.publicKeys.keyData is invalid.");
    const nic = at<string>(vm, "properties.networkProfile.networkInterfaces.0.id");
    const others = this.manager.store.within(vm.id.replace(/\/[^/]+$/, ""));
    if (others.some((other) => at(other, "properties.networkProfile.networkInterfaces.0.id") === nic))
      throw new Refusal(400, "NicInUse", `${nic} is used by another VM.`);
  }

  private regions(subscription: string, url: URL): Properties {
    if (subscription !== SUBSCRIPTION) throw new Refusal(404, "SubscriptionNotFound", `${subscription} was not found.`);
    requireVersion(url, "2022-12-01");
    return { value: REGIONS.map((name) => ({ name })) };
  }

  private skus(url: URL): Properties {
    requireVersion(url, "2021-07-01");
    const [, region = ""] = /^location eq '(\w+)'$/.exec(url.searchParams.get("$filter") ?? "") ?? [];
    return { value: skusIn(region) };
  }

  private image(name: string, version: string | undefined): unknown {
    const versions = this.images.get(name.toLowerCase());
    if (!versions || (version && !versions.includes(version)))
      throw new Refusal(404, "NotFound", `Artifact: VMImage ${name} was not found.`);
    if (!version) return versions.map((it) => ({ name: it }));
    return { name: version, properties: { ...LINUX, osDiskImage: { operatingSystem: "Linux" } } };
  }

  private addressesOf(vm: Resource): string[] {
    const { store } = this.manager;
    const nic = store.get(at<string>(vm, "properties.networkProfile.networkInterfaces.0.id") ?? "");
    const own = entries(nic ?? {}, "ipConfigurations")[0]?.properties;
    const publicIp = store.get(at<string>(own, "publicIPAddress.id") ?? "");
    return [publicIp?.properties.ipAddress, own?.privateIPAddress].filter((it) => typeof it === "string");
  }

  private find(id: string): Instance & { vm: Resource } {
    const [instance, vm] = [this.instances.get(id.toLowerCase()), this.manager.store.get(id)];
    if (!instance || !vm) throw new Refusal(404, "ResourceNotFound", `${id} was not found.`);
    return Object.assign(instance, { vm });
  }

  private async instanceView(id: string): Promise<Properties> {
    const { guest, power, failure, vm } = this.find(id);
    // Its interface may have been given another address since.
    if (power) await this.guests.run(guest, this.addressesOf(vm));
    const provisioning = failure
      ? { code: `ProvisioningState/failed/${failure.code}`, message: failure.message }
      : { code: `ProvisioningState/${String(vm.properties.provisioningState).toLowerCase()}` };
    return { statuses: [provisioning, ...(power ? [{ code: `PowerState/${power}` }] : [])] };
  }

  private async restart(id: string, action: string): Promise<void> {
    const instance = this.find(id);
    if (instance.failure) throw instance.failure;
    if (action === "restart" && instance.power !== "running")
      throw new Refusal(409, "OperationNotAllowed", "A VM that is not running cannot be restarted.");
    instance.power = "running";
    await this.guests.reboot(instance.guest.id);
  }

  /** As in Azure, the log is a blob at another address, which needs no login. */
  private async linkToLog(id: string): Promise<Properties> {
    const { guest } = this.find(id);
    const { origin } = await (this.logs ??= listen(this.tls, ({ url = "" }, response) =>
      response.end(`${this.guests.consoleLog(url.slice(1))}\0\0`),
    ));
    return { serialConsoleLogBlobUri: `${origin}/${guest.id}` };
  }

  private patch(id: string, { tags, ...rest }: Properties): Properties {
    const resource = this.manager.store.get(id);
    if (!resource) throw new Refusal(404, "ResourceNotFound", `${id} was not found.`);
    if (Object.keys(rest).length > 0) throw new Refusal(400, "SandboxError", `Only tags of ${typeOf(id)} are patched.`);
    this.manager.store.save({ ...resource, tags });
    return { ...resource, tags };
  }
}

function requireVersion(url: URL, version: string): void {
  if (url.searchParams.get("api-version") !== version)
    throw new Refusal(400, "InvalidApiVersionParameter", `${url.pathname} is served at the version ${version}.`);
}
