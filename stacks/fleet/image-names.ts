import { bootsContainerDisks, CATALOG } from "../../components/fleet/os";
import type { Data } from "../../lib/merge";

const KUBESPRAY_IMAGE = /^quay\.io\/kubespray\/vm-([^:@]+)(?::latest)?$/;

/** Kubespray writes ubuntu-2404 for ubuntu-24.04, and rockylinux-9 for rocky-9. */
function essenceOf(name: string): string {
  return name.replace(/^rockylinux/, "rocky").replaceAll(".", "");
}

/** The entry of the catalog that has the same system as a containerDisk. One of Kubespray's that it lacks keeps its name. */
export function osOfImage(image: string): string | undefined {
  const [, name] = KUBESPRAY_IMAGE.exec(image) ?? [];
  const isSame = (os: string): boolean =>
    name === undefined ? CATALOG[os]!.kubevirt === image : essenceOf(os) === essenceOf(name);
  return Object.keys(CATALOG).find(isSame) ?? name;
}

/** Another tool's file names containerDisks, which a cloud cannot boot. */
export function withOsForImage(machine: Data, platform: string): Data {
  const { image, ...rest } = machine;
  const os = typeof image === "string" && !bootsContainerDisks(platform) ? osOfImage(image) : undefined;
  return os === undefined ? machine : { os, ...rest };
}
