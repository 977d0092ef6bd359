import { z } from "zod";
import { data, setting, strictMap, text } from "../../../../lib/schema";

/** The defaults that depend on `edition`. */
export const EDITIONS = {
  openshift: {
    namespace: "openshift-cnv",
    package: "kubevirt-hyperconverged",
    catalog: "redhat-operators",
    channel: "stable",
  },
  community: {
    namespace: "kubevirt-hyperconverged",
    package: "community-kubevirt-hyperconverged",
    catalog: "community-operators",
    channel: undefined,
  },
};

function byEdition(key: keyof typeof EDITIONS.openshift, description: string = ""): z.ZodOptional<typeof text> {
  const community = EDITIONS.community[key] ?? "the package's default channel";
  return text.optional().describe(`${description} Default: ${EDITIONS.openshift[key]}, or ${community}.`.trim());
}

const kubevirtKeys = {
  /** The text of a KubeVirt release's kubevirt-operator.yaml. It is applied as it is. */
  manifest: z.string().optional().describe("The same as text."),
  spec: data.optional().describe("The spec of the KubeVirt object."),
};

export const hyperconvergedKeys = {
  edition: setting(z.enum(["openshift", "community"]), "openshift", "Sets the other defaults."),
  namespace: byEdition("namespace"),
  package: byEdition("package"),
  channel: byEdition("channel"),
  catalog: byEdition("catalog", "The CatalogSource."),
  catalogNamespace: setting(text, "openshift-marketplace"),
  startingCSV: text.optional().describe("The ClusterServiceVersion to begin with. Default: the channel's latest."),
  apiVersion: setting(text, "hco.kubevirt.io/v1beta1", "The version that spec is written for."),
  spec: data.optional().describe("The spec of the HyperConverged object."),
};

export const installKeys = {
  hyperconverged: strictMap(hyperconvergedKeys)
    .optional()
    .describe("HyperConverged through OLM. Write {} for the defaults."),
  timeout: setting(text, "15m", "How long each step may take."),
};

/** The arguments of `Virtualization`. */
export const virtualizationSchema = strictMap({
  kubevirt: strictMap(kubevirtKeys).optional(),
  ...installKeys,
  /** For the objects that muster writes, which those of `kubevirt.manifest` are not. */
  labels: z.record(z.string(), text).optional(),
});

/** A fleet spec's `install`. */
export const installSchema = strictMap({
  kubevirt: strictMap({
    manifestFile: text.optional().describe("A KubeVirt release's kubevirt-operator.yaml, relative to the spec."),
    ...kubevirtKeys,
  })
    .optional()
    .describe("Upstream KubeVirt, from its operator's manifest."),
  ...installKeys,
});

export type InstallSettings = z.output<typeof virtualizationSchema>;
export type KubeVirtSettings = NonNullable<InstallSettings["kubevirt"]>;
export type HyperConvergedSettings = NonNullable<InstallSettings["hyperconverged"]>;
