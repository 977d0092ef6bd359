import * as pulumi from "@pulumi/pulumi";
import { StagedCluster } from "../../components/cluster";
import { isSecretInput, underMocks } from "./mocks";

export const IDENTITY = { infraId: "demo-x7k2p", clusterName: "demo", baseDomain: "example.com" };

const ARM_OUTPUTS = {
  ipAddress: "203.0.113.1",
  dnsSettings: { fqdn: "demo.example.test" },
  frontendIPConfigurations: [{ name: "internal-lb-ip-v4", privateIPAddress: "10.0.0.4" }],
  ipConfigurations: [{ privateIPAddress: "10.0.0.5" }],
  primaryEndpoints: { blob: "https://storage.example.test/" },
  principalId: "principal",
};
const ARM_TYPES = "ArmResource PublicIPAddress LoadBalancer NetworkInterface StorageAccount UserAssignedIdentity";

const outputs = {
  ...Object.fromEntries(ARM_TYPES.split(" ").map((type) => [type, () => ARM_OUTPUTS])),
  IgnitionAccess: () => ({ url: "https://storage.example.test/bootstrap.ign?sig", expires: "2999-01-01T00:00:00Z" }),
  FleetClaim: () => ({ holder: "first-holder" }),
  FleetAddresses: ({ expected }: any) => ({
    records: (isSecretInput(expected) ? expected.value : expected)?.map?.(() => ({ address: "127.0.1.1" })),
  }),
};

/** A cluster with one control-plane machine. `args` runs inside the program, so it can make Outputs and platforms. */
export function clusterUnderMocks(args: () => object, preview = false) {
  const base = { identity: IDENTITY, masters: 1, bootstrapIgnition: "boot", masterIgnition: "master" };
  return underMocks(() => new StagedCluster("demo", { ...base, ...args() } as any), { outputs, preview });
}

/** An output of another resource of the program, named `other`. A preview does not know it. */
export function fromOtherResource<T>(value: T): pulumi.Output<T> {
  const other: any = new pulumi.CustomResource("test:index:Other", "other", { absent: undefined });
  return other.absent.apply(() => value);
}

/** What the engine could show or store in plain text. */
export function openText(value: unknown) {
  return JSON.stringify(value, (_key, item) => (isSecretInput(item) ? undefined : item));
}
