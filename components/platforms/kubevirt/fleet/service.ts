import { objectMetadata, stableName, type FleetIdentity, type Manifest } from "../manifests";
import { VM_LABEL } from "../marks";

/** Headless, so that the name leads straight to the VM, on every port, and follows it through restarts. */
export function hostService(identity: FleetIdentity, host: string): Manifest {
  const name = stableName(identity, host);
  const spec = { clusterIP: "None", publishNotReadyAddresses: true, selector: { [VM_LABEL]: name } };
  return { apiVersion: "v1", kind: "Service", metadata: objectMetadata(identity, name, host), spec };
}
