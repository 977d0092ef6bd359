import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../lib/errors";
import { dropUnfitMetadata } from "./admission";
import { admitBoot } from "./boot-rules";
import type { Extension, Provisioning } from "./extension";
import { Refusal } from "./http";
import { fetchIgnition } from "./ignition";
import { at, entries, parentOf, type Properties, type Resource } from "./resource";
import { StorageAccount, type StorageOptions } from "./storage";
import type { Store } from "./store";

/** What a VM was created with, and the config that this led it to. */
export interface Boot {
  customData: string;
  ignition?: string;
}

const CUSTOM_DATA_BYTES = 65_535;
/** The installer waits this long between a private zone and its link. */
const NEW_ZONE_MS = 30_000;
const FIXED_IN_A_VM = ["zones", "properties.storageProfile.imageReference", "properties.availabilitySet"];

/** What Azure's resource providers do beyond storing a resource. */
export class Providers {
  /** By the account's name. */
  readonly accounts = new Map<string, StorageAccount>();
  /** By the VM's name. */
  readonly boots = new Map<string, Boot>();
  private readonly zoneBirths = new Map<string, number>();
  private addresses = 0;

  constructor(
    private readonly store: Store,
    private readonly options: StorageOptions,
    private readonly extensions: Extension[] = [],
  ) {}

  /** Fills in what Azure decides, or refuses. */
  prepare(resource: Resource, earlier?: Resource): Provisioning | undefined {
    const instead = this.extensions.map((extension) => extension.prepare?.(resource, earlier)).find(Boolean);
    const usual = this.prepareByType(resource, earlier);
    return instead || usual || undefined;
  }

  private prepareByType(resource: Resource, earlier?: Resource): Provisioning | void {
    const { type, properties } = resource;
    const keep = (key: string, make: () => unknown): unknown =>
      (properties[key] = earlier?.properties[key] ?? properties[key] ?? make());
    if (/dnszones\/(?!virtualNetworkLinks)/i.test(type)) return dropUnfitMetadata(resource);
    switch (type.split("/").at(-1)) {
      case "publicIPAddresses": {
        keep("ipAddress", () => this.newAddress());
        const dns = properties.dnsSettings as Record<string, string> | undefined;
        if (dns) dns.fqdn = `${dns.domainNameLabel}.cloudapp.sandbox.invalid`;
        return;
      }
      case "loadBalancers":
        return this.assignAddresses("frontendIPConfigurations", resource, earlier);
      case "networkInterfaces":
        return this.assignAddresses("ipConfigurations", resource, earlier);
      case "userAssignedIdentities":
        return void keep("principalId", randomUUID);
      case "roleAssignments":
        return this.refuseDuplicate(resource);
      case "storageAccounts":
        if (!earlier) return () => this.openAccount(resource);
        this.accounts.get(resource.name)?.configure(properties);
        return void keep("primaryEndpoints", () => undefined);
      case "privateDnsZones":
        return void (earlier ?? this.zoneBirths.set(resource.id, Date.now()));
      case "virtualNetworkLinks":
        return this.refuseNewZone(parentOf(resource.id)!);
      case "images":
      case "versions":
        return () => this.requireVhd(resource);
      case "virtualMachines":
        return this.prepareVm(resource, earlier);
    }
  }

  /** Removes a resource, and what goes with it. */
  async remove(id: string): Promise<void> {
    for (const resource of this.store.remove(id)) {
      for (const extension of this.extensions) await extension.removed?.(resource);
      if (resource.type.endsWith("/storageAccounts")) {
        await this.accounts.get(resource.name)?.stop();
        this.accounts.delete(resource.name);
      } else if (resource.type.endsWith("/virtualMachines")) {
        this.boots.delete(resource.name);
        const disk = at<Properties>(resource, "properties.storageProfile.osDisk");
        if (disk?.deleteOption === "Delete") this.store.remove(at(disk, "managedDisk.id")!);
        const left = this.store.get(at(disk, "managedDisk.id") ?? "");
        if (left) this.store.save({ ...left, managedBy: undefined });
      }
    }
  }

  private refuseDuplicate({ id, properties }: Resource): void {
    const isSame = (other: Resource): boolean =>
      other.id !== id && ["principalId", "roleDefinitionId"].every((key) => other.properties[key] === properties[key]);
    if (this.store.within(id.replace(/\/[^/]+$/, "")).some(isSame))
      throw new Refusal(409, "RoleAssignmentExists", "The role assignment already exists.");
  }

  /** Azure does this only at times. The stand-in does it whenever a zone is new and has taken no record. */
  private refuseNewZone(zoneId: string): void {
    const isNew = Date.now() - (this.zoneBirths.get(zoneId) ?? 0) < NEW_ZONE_MS;
    if (isNew && this.store.within(`${zoneId}/A`).length === 0)
      throw new Refusal(404, "ParentResourceNotFound", `${zoneId} has not been replicated yet.`);
  }

  private newAddress(): string {
    const number = this.addresses++;
    return `127.200.${Math.floor(number / 250)}.${(number % 250) + 4}`;
  }

  private assignAddresses(list: string, resource: Resource, earlier: Properties = {}): void {
    for (const { name, properties } of entries(resource, list).filter((entry) => entry.properties.subnet)) {
      const before = entries(earlier, list).find((entry) => entry.name === name);
      properties.privateIPAddress =
        before?.properties.privateIPAddress ?? properties.privateIPAddress ?? this.newAddress();
    }
  }

  private async openAccount({ name, properties }: Resource): Promise<void> {
    if (this.accounts.has(name)) throw new Refusal(409, "StorageAccountAlreadyTaken", `${name} is taken.`);
    const account = new StorageAccount(name, this.options);
    this.accounts.set(name, account);
    account.configure(properties);
    await account.start();
    properties.primaryEndpoints = { blob: account.endpoint };
  }

  private async requireVhd({ properties: { storageProfile } }: Resource): Promise<void> {
    const url = at<string>(storageProfile, "osDisk.blobUri") ?? at<string>(storageProfile, "osDiskImage.source.uri");
    if (!url) return;
    const account = [...this.accounts.values()].find(({ endpoint }) => url.startsWith(endpoint));
    const reply = await account?.send("HEAD", `${url.slice(account.endpoint.length)}?`);
    if (reply?.headers["x-ms-blob-type"] !== "PageBlob")
      throw new Refusal(400, "InvalidVhd", `${url} is no page blob.`);
  }

  private prepareVm(vm: Resource, earlier?: Resource): Provisioning | void {
    const { customData: encoded, ...shown } = vm.properties.osProfile as Record<string, string | undefined>;
    const customData = Buffer.from(encoded ?? "", "base64").toString();
    vm.properties.osProfile = { ...shown, adminPassword: undefined };
    const disk = at<Properties>(vm, "properties.storageProfile.osDisk")!;
    const diskId = `${parentOf(vm.id)}/providers/Microsoft.Compute/disks/${String(disk.name)}`;
    disk.managedDisk = { ...(disk.managedDisk as Properties), id: diskId };
    if (earlier) {
      const isNewData = encoded !== undefined && customData !== this.boots.get(vm.name)?.customData;
      const changed = FIXED_IN_A_VM.find((path) => !isDeepStrictEqual(at(vm, path), at(earlier, path)));
      if (!isNewData && !changed) return;
      throw new Refusal(409, "PropertyChangeNotAllowed", `Changing ${changed ?? "customData"} is not allowed.`);
    }
    admitBoot(vm, this.store);
    if (!shown.adminPassword && !at(shown, "linuxConfiguration.ssh.publicKeys.0"))
      throw new Refusal(400, "InvalidParameter", "A VM needs a password or a key.");
    if (Buffer.byteLength(customData) > CUSTOM_DATA_BYTES)
      throw new Refusal(400, "InvalidParameter", "The custom data is too large.");
    if (this.store.get(diskId)) throw new Refusal(409, "Conflict", `The disk ${diskId} already exists.`);
    this.store.save(this.store.draft(diskId, { managedBy: vm.id }));
    return () => this.boot(vm.name, { customData });
  }

  private async boot(name: string, boot: Boot): Promise<void> {
    this.boots.set(name, boot);
    const { isStamp, tls } = this.options;
    const resolves = (host: string): boolean =>
      this.store
        .within("/subscriptions")
        .some(({ id, type, name: record }) => type.endsWith("/A") && `${record}.${id.split("/").at(-3)}` === host);
    try {
      boot.ignition = await fetchIgnition(boot.customData, { systemCas: isStamp ? [] : [tls.cert], resolves });
    } catch (error) {
      throw new Refusal(400, "OSProvisioningTimedOut", `${name} did not get its Ignition: ${messageOf(error)}.`);
    }
  }
}
