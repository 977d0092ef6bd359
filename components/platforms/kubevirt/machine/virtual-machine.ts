import { mergePatch, type Data } from "../../../../lib/merge";
import { dnsLabel } from "../../../../lib/names";
import { canonicalSize, instanceSpec } from "./instance-spec";
import { entriesOf, mergeEntry } from "./named-lists";
import type { ResolvedMachine } from "./resolve";
import { instanceTemplate, objectMetadata, type FleetIdentity, type MachineObjects } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { dataSourceOf, runStrategy, type Matcher, type RunStrategy, type Storage } from "./schema";

/** A long-lived machine. It keeps its name, so an edit is an update that leaves its disks and MAC addresses alone. */
export function virtualMachine(
  identity: FleetIdentity,
  host: string,
  machine: ResolvedMachine,
  name: string,
): MachineObjects {
  const { instancetype, preference, rootDisk, disks = [] } = machine.virtualMachine ?? {};
  const stored: (Storage & { name: string })[] = [
    ...(rootDisk ? [{ source: imageSource(machine), ...rootDisk, name: "root" }] : []),
    ...disks,
  ];
  const volumeName = (disk: string): string => dnsLabel(`${name}-${disk}`);
  const volumes = stored.map(({ name: disk, claim }): [string, Data] => [
    disk,
    claim ? { persistentVolumeClaim: { claimName: claim } } : { dataVolume: { name: volumeName(disk) } },
  ]);
  const ownTemplates = stored
    .filter(({ claim }) => !claim)
    .map((disk) => ({
      metadata: { name: volumeName(disk.name), labels: { [FLEET_LABEL]: identity.fleet } },
      spec: dataVolumeSpec(disk),
    }));
  const dataVolumeTemplates = withPatchedTemplates(ownTemplates, machine, identity);
  const secretName = bootSecretOf(name);
  const template = instanceTemplate(
    identity,
    host,
    machine,
    instanceSpec(host, machine, secretName, Object.fromEntries(volumes)),
  );
  const spec = {
    runStrategy: runStrategyOf(machine),
    ...(instancetype && { instancetype: matcher(instancetype) }),
    ...(preference && { preference: matcher(preference) }),
    ...(dataVolumeTemplates.length > 0 && { dataVolumeTemplates }),
    template,
  };
  const metadata = { ...objectMetadata(identity, name), ...template.metadata };
  return {
    manifest: { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", metadata, spec },
    secret: objectMetadata(identity, secretName, host),
  };
}

/** The name of a VirtualMachine's boot Secret. */
export function bootSecretOf(name: string): string {
  return dnsLabel(`${name}-boot`);
}

/** Undefined for a bare VMI. */
export function runStrategyOf({ virtualMachine: options }: ResolvedMachine): RunStrategy | undefined {
  return options && (options.runStrategy ?? runStrategy.fallback);
}

function matcher(given: string | Matcher): Matcher {
  return typeof given === "string" ? { name: given } : given;
}

/** The node pulls the image, so the same pull secret works as for a containerDisk. */
function imageSource({ image, imagePullSecret }: ResolvedMachine): Data {
  return {
    registry: { url: `docker://${image}`, pullMethod: "node", ...(imagePullSecret && { secretRef: imagePullSecret }) },
  };
}

function dataVolumeSpec({
  size,
  storageClass,
  accessMode,
  volumeMode,
  source = { blank: {} },
  sourceRef,
}: Storage): Data {
  const storage = {
    resources: size === undefined ? {} : { requests: { storage: canonicalSize(size) } },
    ...(storageClass && { storageClassName: storageClass }),
    ...(accessMode && { accessModes: [accessMode] }),
    ...(volumeMode && { volumeMode }),
  };
  return { ...(sourceRef === undefined ? { source } : { sourceRef: dataSourceOf(sourceRef) }), storage };
}

/** A patch's `dataVolumeTemplates` are the VirtualMachine's and not its instance's. They merge by name, and drop none. */
function withPatchedTemplates(own: Data[], { patches }: ResolvedMachine, { fleet }: FleetIdentity): Data[] {
  const nameOf = ({ metadata }: Data): unknown => (metadata as Data | undefined)?.name;
  const templates = new Map(own.map((template) => [nameOf(template), template]));
  for (const patch of patches.flatMap(({ spec }) => entriesOf((spec as Data | undefined)?.dataVolumeTemplates))) {
    const earlier = templates.get(nameOf(patch)) ?? {};
    const merged = mergePatch(mergePatch(earlier, patch), { metadata: { labels: { [FLEET_LABEL]: fleet } } }) as Data;
    const spec = mergeEntry((earlier.spec ?? {}) as Data, (patch.spec ?? {}) as Data, (key) =>
      /^source(Ref)?$/.test(key),
    );
    // A source has one kind, so it is replaced whole.
    const source = (patch.spec as Data | undefined)?.source;
    templates.set(nameOf(patch), { ...merged, spec: { ...spec, ...(source ? { source } : {}) } });
  }
  return [...templates.values()];
}

/** The names of the DataVolumes in a VirtualMachine's spec. Any other spec has none. */
export function disksOf(spec: object | undefined): string[] {
  const { dataVolumeTemplates = [] } = (spec ?? {}) as { dataVolumeTemplates?: { metadata: { name: string } }[] };
  return dataVolumeTemplates.map(({ metadata }) => metadata.name);
}
