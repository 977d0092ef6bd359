import { Refusal } from "./http";
import { at, type Resource } from "./resource";
import type { Store } from "./store";

/** Some of the regions that have no availability zones. */
const WITHOUT_ZONES = ["westus", "northcentralus", "westcentralus", "ukwest", "canadaeast"];

/** Refuses a VM that its region, its size or an image in the subscription cannot give. */
export function admitBoot(vm: Resource, store: Store): void {
  if (at(vm, "zones.0") && WITHOUT_ZONES.includes(String(vm.location)))
    throw new Refusal(400, "LocationNotSupportAvailabilityZones", `${String(vm.location)} has no availability zones.`);
  const id = at<string>(vm, "properties.storageProfile.imageReference.id");
  const image = id && store.get(id.replace(/\/versions\/[^/]+$/, ""));
  if (!image) return;
  // A p after the number of CPUs marks an Arm size.
  const isArmSize = /^Standard_[A-Z]+\d+p/.test(at<string>(vm, "properties.hardwareProfile.vmSize") ?? "");
  if (isArmSize !== (image.properties.architecture === "Arm64"))
    throw new Refusal(400, "BadRequest", `The size's CPU architecture is not that of ${image.name}.`);
  const features = at<{ value: string }[]>(image, "properties.features") ?? [];
  const isTrusted = at(vm, "properties.securityProfile.securityType") === "TrustedLaunch";
  if (isTrusted && !features.some(({ value }) => value.startsWith("TrustedLaunch")))
    throw new Refusal(400, "BadRequest", `${image.name} does not support Trusted Launch.`);
}
