import { z } from "zod";
import { under } from "../../../../lib/checks";
import { FLEET_LABEL } from "../marks";
import { planInstall } from "./plan";
import type { InstallSettings } from "./settings";
import type { Report } from "../../../../lib/faults";
import { data, strictMap, text } from "../../../../lib/schema";

const kubevirt = strictMap({
  manifestFile: text.optional().describe("A KubeVirt release's kubevirt-operator.yaml, relative to the spec."),
  manifest: z.string().optional().describe("The same as text."),
  spec: data.optional().describe("The spec of the KubeVirt object."),
});

const hyperconverged = strictMap({
  edition: z.enum(["openshift", "community"]).optional().describe("Sets the other defaults. Default: openshift."),
  namespace: text.optional().describe("Default: openshift-cnv, or kubevirt-hyperconverged."),
  package: text.optional().describe("Default: kubevirt-hyperconverged, or community-kubevirt-hyperconverged."),
  channel: text.optional().describe("Default: stable, or the package's default channel."),
  catalog: text.optional().describe("The CatalogSource. Default: redhat-operators, or community-operators."),
  catalogNamespace: text.optional().describe("Default: openshift-marketplace."),
  startingCSV: text.optional().describe("The ClusterServiceVersion to begin with. Default: the channel's latest."),
  apiVersion: text.optional().describe("The version that spec is written for. Default: hco.kubevirt.io/v1beta1."),
  spec: data.optional().describe("The spec of the HyperConverged object."),
});

export const installSchema = strictMap({
  kubevirt: kubevirt.optional().describe("Upstream KubeVirt, from its operator's manifest."),
  hyperconverged: hyperconverged.optional().describe("HyperConverged through OLM. Write {} for the defaults."),
  timeout: text.optional().describe("How long each step may take. Default: 15m."),
});

export interface FleetInstall {
  args: InstallSettings;
  /** For `muster render`, with secret values redacted. */
  objects: object[];
}

export function fleetInstall(settings: InstallSettings, fleet: string, report: Report): FleetInstall {
  const args = { ...settings, labels: { [FLEET_LABEL]: fleet } };
  const { operator, operand } = planInstall(args, under(["install"], report));
  const redacted = operator.map((object) => {
    if (object.kind !== "Secret") return object;
    const { data: encoded, stringData, ...rest } = object as { data?: object; stringData?: object };
    const keys = Object.keys({ ...encoded, ...stringData });
    return { ...rest, stringData: Object.fromEntries(keys.map((key) => [key, "[redacted]"])) };
  });
  return { args, objects: [...redacted, operand] };
}
