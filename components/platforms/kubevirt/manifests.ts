import type { Metadata } from "../../../lib/kube/objects";
import { userData, type Login } from "../../fleet/boot/user-data";
import type { KeySource } from "../../fleet/keys";
import { mergePatch, type Data } from "../../../lib/merge";
import { digest, dnsLabel, withSuffix } from "../../../lib/names";
import type { KeyPair } from "../../../lib/ssh-keys";
import { instanceSpec, mountsOf } from "./machine/instance-spec";
import { patchSpec } from "./machine/patch";
import type { ResolvedMachine } from "./machine/resolve";
import { FLEET_LABEL, GROUPS_ANNOTATION, HOST_ANNOTATION } from "./marks";

// What this file renders is hashed into the names of VMIs. A change to it replaces users' running VMs.

/** The pod whose deletion removes the fleet. */
export interface Owner {
  name: string;
  uid: string;
}

export interface FleetIdentity {
  fleet: string;
  namespace: string;
  owner?: Owner;
}

export type IdentityPart = "name" | "namespace" | "owner";

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec: Data;
}

/** A host's VMI or VirtualMachine, and the Secret that it boots from. */
export interface MachineObjects {
  manifest: Manifest;
  secret: Metadata;
}

/** Stands for a generated key where none exists yet. */
export const KEY_TO_COME: KeyPair = { privateKey: "generated", publicKey: "generated" };

/** A bare VMI. Its name, which its Secret shares, ends in a digest of it and of `boot`, so any change is a new object. */
export function bareInstance(
  identity: FleetIdentity,
  host: string,
  machine: ResolvedMachine,
  boot: unknown,
  stem: string = `${identity.fleet}-${host}`,
): MachineObjects {
  const named = (name: string): Manifest => {
    const { metadata, spec } = instanceTemplate(identity, host, machine, instanceSpec(host, machine, name));
    return {
      apiVersion: "kubevirt.io/v1",
      kind: "VirtualMachineInstance",
      metadata: { ...objectMetadata(identity, name), ...metadata },
      spec,
    };
  };
  const name = withSuffix(stem, digest([named(""), boot]));
  return { manifest: named(name), secret: objectMetadata(identity, name, host) };
}

/** An instance's labels, annotations and spec: patched by the user, and then marked. */
export function instanceTemplate(
  { fleet }: FleetIdentity,
  host: string,
  machine: ResolvedMachine,
  spec: Data,
): { metadata: Pick<Metadata, "labels" | "annotations">; spec: Data } {
  const { labels, annotations, groups, patches } = machine;
  const marks = {
    labels: { [FLEET_LABEL]: fleet },
    annotations: { [HOST_ANNOTATION]: host, [GROUPS_ANNOTATION]: groups.join(",") },
  };
  const layers = [...patches.map(({ metadata }) => metadata ?? {}), marks];
  return {
    metadata: layers.reduce<unknown>(mergePatch, { labels, annotations }) as Metadata,
    spec: patchSpec(spec, machine).spec,
  };
}

export function objectMetadata({ fleet, namespace, owner }: FleetIdentity, name: string, host?: string): Metadata {
  return {
    name,
    namespace,
    labels: { [FLEET_LABEL]: fleet },
    ...(host && { annotations: { [HOST_ANNOTATION]: host } }),
    // No blockOwnerDeletion: on OpenShift it would need a right on the pod's finalizers.
    ...(owner && { ownerReferences: [{ apiVersion: "v1", kind: "Pod", name: owner.name, uid: owner.uid }] }),
  };
}

/** A name that no edit changes. Fleets of one name differ by their owner, and a Service's must start with a letter. */
export function stableName({ fleet, owner }: FleetIdentity, part: string): string {
  const name = `${/^\d/.test(fleet) ? "vm-" : ""}${fleet}-${part}`;
  return dnsLabel(owner ? `${name}-${digest(owner.uid)}` : name);
}

/** The content of a host's boot Secret, under the keys that KubeVirt looks for. */
export function bootData(
  host: string,
  machine: ResolvedMachine,
  login: Login,
  keys: KeySource | KeyPair,
): Record<string, string> {
  // The provider would replace a Secret with no entry after each refresh.
  if (machine.bootFormat === "none") return { bootFormat: "none" };
  return {
    userdata: userData(host, machine, login, keys, mountsOf(machine)),
    ...(machine.networkData && { networkdata: machine.networkData }),
  };
}
