import { quote, type Path, type Report } from "../../../../lib/faults";
import { checkDnsName, under } from "../../../../lib/checks";
import { isLabelKey, isLabelValue, labelValue } from "../../../../lib/names";
import { checkPort } from "../../../fleet/connection";
import { checkName } from "../../../fleet/guest-checks";
import type { MachineOptions, Network } from "./schema";

// KubeVirt says nothing about a malformed image name: the VM just never starts.
const IMAGE =
  /^([A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?\/)?[a-z0-9]+((\.|__?|-+|\/)[a-z0-9]+)*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[0-9a-f]{32,})?$/;
const RESERVED_KEY =
  /^(muster\/|kubevirt\.io\/(created-by|migrationJobUID|nodeName|migrationTargetNodeName|schedulable|install-strategy)$)/;

/** Checks one layer of options, `defaults` or a machine, for what the cluster would refuse or misread. */
export function checkMachineOptions(options: MachineOptions, at: Path, reportAt: Report): void {
  const report = under(at, reportAt);
  const { image, firmware, priorityClassName } = options;

  if (image !== undefined) checkImage(image, ["image"], report);
  if (typeof firmware === "object" && firmware.kernelBoot)
    checkImage(firmware.kernelBoot.container.image, ["firmware", "kernelBoot", "container", "image"], report);
  checkDnsName(priorityClassName, ["priorityClassName"], report);
  for (const key of ["cpuRequestRatio", "memoryRequestRatio"] as const) {
    const ratio = options[key] ?? 1;
    if (!(ratio > 0 && ratio <= 1)) report([key], `${ratio} must be above 0 and at most 1`);
  }
  checkMaps(options, report);
  if (options.networks) checkNetworks(options.networks, report);
}

export function checkImage(image: string, path: Path, report: Report): void {
  if (!IMAGE.test(image))
    report(path, `${quote(image)} is not an image name; write one such as quay.io/containerdisks/ubuntu:24.04`);
}

function checkMaps(options: MachineOptions, report: Report): void {
  for (const map of ["labels", "annotations", "nodeSelector"] as const) {
    for (const [key, value] of Object.entries(options[map] ?? {})) {
      if (!isLabelKey(key)) report([map, key], "is not a valid key; write one such as team or example.com/team");
      else if (map !== "nodeSelector" && RESERVED_KEY.test(key)) report([map, key], "is reserved; choose another key");
      else if (map !== "annotations" && !isLabelValue(value)) {
        report(
          [map, key],
          `${quote(value)} is not a valid label value; write ${labelValue(value)}, or use an annotation`,
        );
      }
    }
  }
}

function checkNetworks(networks: Network[], report: Report): void {
  if (networks.length === 0) report(["networks"], "is empty; leave it out to get the pod network");
  networks.forEach(({ name, binding, multus, macAddress, ports = [] }, i) => {
    const earlier = networks.slice(0, i);
    checkName(
      name,
      earlier.map((network) => network.name),
      ["networks", i, "name"],
      report,
    );
    if (multus && (binding === "masquerade" || binding === "passtBinding")) {
      report(["networks", i, "binding"], `${binding} works only on the pod network; use bridge with multus`);
    }
    if (!multus && binding === "sriov") {
      report(["networks", i, "binding"], "sriov needs a NetworkAttachmentDefinition; name it with multus");
    }
    if (macAddress !== undefined && !/^[0-9a-f]{2}([:-])[0-9a-f]{2}(\1[0-9a-f]{2}){4}$/i.test(macAddress)) {
      report(
        ["networks", i, "macAddress"],
        `${quote(macAddress)} is not a MAC address; write one such as 02:00:00:00:00:01`,
      );
    }
    ports.forEach(({ port }, j) => checkPort(port, ["networks", i, "ports", j, "port"], report));
    if (!multus && earlier.some((network) => !network.multus)) {
      report(["networks", i], "is a second pod network; name its NetworkAttachmentDefinition with multus");
    }
  });
}
