import type { CloudVm } from "../../../fleet/cloud/adapter";
import type { Tags } from "../../../fleet/cloud/tags";
import { provisioningState, type ArmClient, type ArmObject } from "../connection/client";
import { isSameId } from "../custody/ids";
import { isNoRoom } from "./no-room";

/** Azure answers for one VM at a time and limits how often it is asked, so a larger fleet is asked less often. */
const FRESH_MS_PER_VM = 200;

interface Status {
  code: string;
  message?: string;
}

interface Reference {
  id: string;
}

interface IpConfiguration {
  properties: { privateIPAddress?: string; publicIPAddress?: Reference };
}

/** Lists the VMs of a fleet's resource group, with their states and addresses. */
export class VmLister {
  private readonly running = new Map<string, { statuses: Status[]; at: number }>();

  constructor(private readonly arm: ArmClient) {}

  async inGroup(group: string): Promise<CloudVm[]> {
    const list = (type: string): Promise<ArmObject[]> => this.arm.list(`${group}/providers/Microsoft.${type}`);
    const [vms, nics, ips] = await Promise.all([
      list("Compute/virtualMachines"),
      list("Network/networkInterfaces"),
      list("Network/publicIPAddresses"),
    ]);
    const find = (among: ArmObject[], wanted?: Reference): ArmObject["properties"] =>
      among.find(({ id }) => wanted && isSameId(id, wanted.id))?.properties;
    const describe = async (vm: ArmObject): Promise<CloudVm[]> => {
      const statuses = await this.statusesOf(vm, vms.length * FRESH_MS_PER_VM);
      if (!statuses) return [];
      const { vmId, hardwareProfile, networkProfile, priority } = vm.properties ?? {};
      const nic = find(
        nics,
        (networkProfile as { networkInterfaces?: Reference[] } | undefined)?.networkInterfaces?.[0],
      );
      const { privateIPAddress, publicIPAddress } = (nic?.ipConfigurations as IpConfiguration[])?.[0]?.properties ?? {};
      const address = publicIPAddress ? (find(ips, publicIPAddress)?.ipAddress as string) : privateIPAddress;
      const names = { id: vm.id, uid: vmId as string, name: vm.name, tags: (vm.tags ?? {}) as Tags };
      const details = { hardwareProfile, priority, zones: vm.zones, statuses };
      return [
        { ...names, ...stateOf(provisioningState(vm), statuses), address, privateAddress: privateIPAddress, details },
      ];
    };
    return (await Promise.all(vms.map(describe))).flat();
  }

  /** The next listing asks about every VM again. */
  forget(): void {
    this.running.clear();
  }

  /** Undefined for a VM that has gone since it was listed. */
  private async statusesOf(vm: ArmObject, freshMs: number): Promise<Status[] | undefined> {
    const key = `${vm.id} ${String(vm.properties?.vmId)}`;
    const known = this.running.get(key);
    if (known && performance.now() - known.at < freshMs) return known.statuses;
    const view = await this.arm.get(`${vm.id}/instanceView`);
    const statuses = view && ((view.statuses ?? []) as Status[]);
    if (statuses?.some(({ code }) => code === "PowerState/running"))
      this.running.set(key, { statuses, at: performance.now() });
    return statuses;
  }
}

/** An update that has failed, such as one of tags, leaves a VM `Failed` and running. Its guest is as good as before. */
export function stateOf(provisioning: string, statuses: Status[]): Pick<CloudVm, "state" | "reason"> {
  const power = statuses.find(({ code }) => code.startsWith("PowerState/"))?.code.split("/")[1];
  const failure = statuses.find(({ code }) => code.startsWith("ProvisioningState/failed"));
  const reason = failure && [failure.code.split("/")[2], failure.message].filter(Boolean).join(": ");
  if (provisioning === "Deleting") return { state: "ending" };
  if (provisioning === "Creating") return { state: "starting" };
  if (power === "running" && !/OSProvisioning/.test(reason ?? "")) return { state: "running" };
  if (failure) return { state: isNoRoom(failure.code) ? "noRoom" : "failed", reason };
  return { state: /^(stopp|deallocat)/.test(power ?? "") ? "stopped" : "starting" };
}
