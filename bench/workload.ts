import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Manifest } from "../components/platforms/kubevirt/manifests";
import { HOST_ANNOTATION } from "../components/platforms/kubevirt/marks";
import { PACKAGE_ROOT } from "../lib/files";
import { NAMESPACE } from "../sandbox/control-plane";
import { readDocument } from "../stacks/document";
import { loadSpec } from "../stacks/load";

/** Fills a folder with muster's spec, the same VMIs for the peers, and the peers' own files. */
export function writeWorkload(folder: string, size: number): void {
  const path = join(folder, "fleet.json");
  const vm = { count: size, image: "quay.io/containerdisks/ubuntu:24.04", cpu: 2, memory: "4Gi" };
  writeFileSync(path, JSON.stringify({ kind: "fleet", name: "bench", namespace: NAMESPACE, machines: { vm } }));
  const list = loadSpec(readDocument(path), { env: {} }).render() as { items: Manifest[] };
  const items = list.items.filter(({ kind }) => kind === "VirtualMachineInstance").map(forPeers);
  writeFileSync(join(folder, "vmis.json"), JSON.stringify({ ...list, items }));
  cpSync(join(PACKAGE_ROOT, "bench", "peers"), folder, { recursive: true });
}

/** The peers get the lighter job: boot data inline, so no Secrets and no keys. */
function forPeers({ metadata, spec, ...rest }: Manifest): Manifest {
  const volumes = (spec.volumes as { cloudInitNoCloud?: object }[]).map((volume) =>
    volume.cloudInitNoCloud ? { ...volume, cloudInitNoCloud: { userData: "#cloud-config\n" } } : volume,
  );
  const name = metadata.annotations![HOST_ANNOTATION]!;
  return { ...rest, metadata: { ...metadata, name }, spec: { ...spec, volumes } };
}
