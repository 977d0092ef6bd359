import { objectMetadata, stableName, type FleetIdentity, type Manifest } from "../manifests";
import { VM_LABEL } from "../marks";

/** Headless, so that the name leads straight to the VM, on every port, and follows it through restarts. */
export function hostService(identity: FleetIdentity, host: string): Manifest {
  const name = stableName(identity, host);
  const spec = { clusterIP: "None", publishNotReadyAddresses: true, selector: { [VM_LABEL]: name } };
  return { apiVersion: "v1", kind: "Service", metadata: objectMetadata(identity, name, host), spec };
}

/** KubeVirt's label on a launcher pod, whose value is the uid of its VMI. */
export const INSTANCE_LABEL = "kubevirt.io/created-by";

export function sshServiceName(identity: FleetIdentity, host: string): string {
  return stableName(identity, `${host}-ssh`);
}

/** Opens a host's SSH port on every node. A bare VMI's has no selector until `selecting` gives it one. */
export function sshService(identity: FleetIdentity, host: string, port: number, isLongLived: boolean): Manifest {
  const spec = {
    type: "NodePort",
    ports: [{ name: "ssh", port, targetPort: port }],
    publishNotReadyAddresses: true,
    ...(isLongLived && { selector: { [VM_LABEL]: stableName(identity, host) } }),
  };
  const metadata = objectMetadata(identity, sshServiceName(identity, host), host);
  return { apiVersion: "v1", kind: "Service", metadata, spec };
}

/** A bare VMI is selected by its uid, since a label of muster's would change its manifest and so replace it. */
export function selecting(service: Manifest, uid: string): Manifest {
  return { ...service, spec: { selector: { [INSTANCE_LABEL]: uid }, ...service.spec } };
}
