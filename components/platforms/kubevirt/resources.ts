import { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import { Secret } from "@pulumi/kubernetes/core/v1/secret";
import { Service } from "@pulumi/kubernetes/core/v1/service";
import * as pulumi from "@pulumi/pulumi";
import type { KubeSource } from "../../../lib/kube/kubeconfig";
import type { Metadata } from "../../../lib/kube/objects";
import { FleetAddresses } from "./addresses/resource";
import type { AddressWanted } from "./addresses/choose";
import type { FleetIdentity, MachineObjects, Manifest } from "./manifests";
import type { WaitLimits } from "../../fleet/readiness";
import type { VmRecord } from "./addresses/tracker";

export type Annotations = Record<string, string>;

/** Where objects go, and the annotations that they all get. */
export interface Scope {
  parent: pulumi.Resource;
  marks: pulumi.Input<Annotations>;
}

/** The provider's default, foreground deletion, costs a round through the garbage collector. */
const QUICK_DELETE = { "pulumi.com/deletionPropagationPolicy": "background" };
/** It also skips the wait for a delete, so the delete must be immediate, or a replacement would land on the old object. */
export const NO_AWAIT = { ...QUICK_DELETE, "pulumi.com/skipAwait": "true" };

export function marked(
  { marks }: Scope,
  metadata: pulumi.Input<Metadata>,
  further: Annotations = QUICK_DELETE,
): pulumi.Output<Metadata> {
  return pulumi
    .all([metadata, marks])
    .apply(([own, shared]) => ({ ...own, annotations: { ...own.annotations, ...shared, ...further } }));
}

export interface MachineInputs {
  isLongLived: boolean;
  objects: pulumi.Input<MachineObjects>;
  bootData: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** A host's boot Secret, and its VMI or VirtualMachine. */
export function createMachine(
  scope: Scope,
  name: string,
  { isLongLived, objects: given, bootData }: MachineInputs,
): CustomResource {
  const { parent } = scope;
  const objects = pulumi.output(given);
  const boot = new Secret(
    name,
    { metadata: marked(scope, objects.secret), stringData: pulumi.secret(bootData) },
    { parent },
  );
  const { metadata, spec } = objects.manifest;
  const common = { apiVersion: "kubevirt.io/v1", spec };
  const options = { parent, dependsOn: boot, deleteBeforeReplace: true };
  if (isLongLived) {
    // The spec wins over what `virtctl stop` wrote, and a delete waits for the instance and the disks.
    const forced = marked(scope, metadata, { "pulumi.com/patchForce": "true" });
    return new CustomResource(name, { ...common, kind: "VirtualMachine", metadata: forced }, options);
  }
  // The name is a digest of the spec, so a real change is a replacement, and any other is the cluster's doing.
  return new CustomResource(
    name,
    { ...common, kind: "VirtualMachineInstance", metadata: marked(scope, metadata) },
    { ...options, ignoreChanges: ["spec"] },
  );
}

/** Nothing waits for its endpoints: the VMs behind it are waited for. */
export function createService(scope: Scope, name: string, given: pulumi.Input<Manifest>): Service {
  const manifest = pulumi.output(given);
  const metadata = marked(scope, manifest.metadata, NO_AWAIT);
  return new Service(name, { metadata, spec: manifest.spec }, { parent: scope.parent });
}

export interface AddressesArgs {
  connection: pulumi.Input<KubeSource>;
  identity: pulumi.Input<FleetIdentity>;
  limits: pulumi.Input<WaitLimits>;
  holder?: pulumi.Input<string | undefined>;
  /** What a diff shows of the machines. */
  machines?: pulumi.Input<string | undefined>;
  protect?: boolean;
  vms: CustomResource[];
  /** For each of `vms`. One that is meant to be stopped has none. */
  wanted: pulumi.Input<((AddressWanted & Pick<VmRecord, "host" | "runStrategy">) | undefined)[]>;
}

/** Waits until each of the VMs has an address, and returns them in order. */
export function awaitAddresses(
  parent: pulumi.Resource,
  name: string,
  { vms, wanted, protect, ...target }: AddressesArgs,
): pulumi.Output<VmRecord[]> {
  const expected = pulumi
    .all([wanted, pulumi.all(vms.map((vm) => vm.metadata))])
    .apply(([wishes, live]) =>
      live.flatMap(({ name: vmName, uid, resourceVersion }, i) =>
        wishes[i] ? [{ ...wishes[i], name: vmName, uid, resourceVersion }] : [],
      ),
    );
  return new FleetAddresses(name, { ...target, expected }, { parent, protect: protect || undefined }).records;
}
