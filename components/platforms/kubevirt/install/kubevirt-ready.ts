import * as pulumi from "@pulumi/pulumi";
import { checked, secondsOf } from "../../../../lib/checks";
import type { Check } from "../../../kubernetes/readiness/checks";
import { Readiness } from "../../../kubernetes/readiness/resource";

/** Checks that VMs can be created. KubeVirt serves its kinds long before its webhook admits any. */
export function vmChecks(namespace: string): Check[] {
  const vmis = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance", namespace };
  const spec = { domain: { devices: {}, memory: { guest: "1Gi" } } };
  return [
    { is: "served", ...vmis },
    { is: "admitting", ...vmis, name: "muster-probe", spec },
  ];
}

/** What a fleet depends on when someone else is installing KubeVirt. It needs no right beyond the fleet's own. */
export function waitForKubeVirt(
  fleet: pulumi.ComponentResource,
  name: string,
  duration: pulumi.Input<string | undefined>,
  namespace: pulumi.Output<string>,
): pulumi.Resource[] {
  if (duration === undefined) return [];
  const timeoutSeconds = pulumi
    .output(duration)
    .apply((text = "0s") => checked(`VmFleet "${name}"`, (report) => secondsOf(text, ["waitForKubeVirt"], report)));
  const advice = "Check that KubeVirt is being installed, or raise waitForKubeVirt.";
  const wait = { subject: "KubeVirt", checks: namespace.apply(vmChecks), timeoutSeconds, advice };
  return [new Readiness(`${name}-kubevirt`, wait, { parent: fleet })];
}
