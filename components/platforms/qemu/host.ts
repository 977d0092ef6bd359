import { connectsBySsh } from "../../fleet/connection";
import { pinnedHost, type KeySource } from "../../fleet/keys";
import { hardwareOf, type QemuPlan } from "./plan";
import { LOOPBACK, type QemuHost } from "./watch";

const WINRM_HTTP_PORT = 5985;

/** A host as the inventory has it: at its forwarded port, and with its private address as a variable. */
export function describeHost(
  plan: QemuPlan,
  host: QemuPlan["hosts"][number],
  { folder, instance, privateAddress, port }: QemuHost["vm"] & { port: number },
  keys: KeySource,
): QemuHost {
  const pinned = pinnedHost(plan, host, LOOPBACK, keys);
  const vars = { muster_vm_address: privateAddress, ...pinned.vars };
  if (pinned.hasOwnLogin && !connectsBySsh(vars)) {
    // Ansible tells the scheme from the port, which is now another.
    const scheme = hardwareOf(plan, host.machine).port === WINRM_HTTP_PORT ? "http" : "https";
    Object.assign(vars, {
      ansible_winrm_scheme: scheme,
      ansible_psrp_protocol: scheme,
      ...pinned.vars,
      ansible_port: port,
    });
  }
  return { ...pinned, port, vars, vm: { folder, instance, privateAddress } };
}
