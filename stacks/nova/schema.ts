import { z } from "zod";
import { data, number, strictMap, text } from "../../lib/schema";

const texts = z.record(z.string(), text);

export const flavorSchema = strictMap({
  name: text,
  id: text.optional().describe("auto is the same as leaving it out. Default: a new UUID."),
  vcpus: number,
  ram: number.describe("In MiB."),
  disk: number.optional().describe("In GiB. Default: 0."),
  ephemeral: number.optional().describe("In GiB. Default: 0."),
  swap: number.optional().describe("In MiB. Default: 0."),
  isPublic: z.boolean().optional().describe("Default: true."),
  rxtxFactor: number.optional().describe("Default: 1."),
  description: text.optional(),
  extraSpecs: texts.optional().describe("The whole set: any other is removed."),
});

const ingressOptions = {
  className: text.optional().describe("Default: the cluster's default class."),
  tlsSecret: text.optional().describe("Default: nova-api-certs and nova-novncproxy-certs."),
  clusterIssuer: text.optional().describe("The cert-manager ClusterIssuer that fills that Secret. Default: none."),
  annotations: texts.optional(),
};

const ingress = strictMap({
  ...ingressOptions,
  api: strictMap(ingressOptions).optional().describe("For the API's Ingress alone."),
  novnc: strictMap(ingressOptions).optional().describe("For the console's Ingress alone."),
});

const fluxRelease = strictMap({
  name: text.optional().describe("Default: the release's name."),
  namespace: text.optional().describe("Default: the release's namespace."),
});

const fields = {
  kind: z.literal("nova"),
  name: text.optional().describe("The Helm release's name. Default: nova."),
  namespace: text.optional().describe("It is created if need be, and never deleted. Default: openstack."),
  chart: text.describe(
    "A chart's folder or archive, relative to the spec; an oci:// or https:// address; or its name in repository.",
  ),
  repository: text.optional().describe("The URL of a chart repository."),
  version: text.optional().describe("The chart's version. Required for a chart in a repository or registry."),
  domain: text
    .optional()
    .describe("Gives the hosts compute.<domain> and vnc.<domain>, unless the values' endpoints name others."),
  valuesFiles: z.array(text).optional().describe("Files of values, relative to the spec. A later one wins."),
  values: data.optional().describe("Merged over muster's own and the files. A null removes a default of the chart."),
  ssh: strictMap({
    privateKey: z
      .string()
      .optional()
      .describe("The key with which compute nodes log in to each other, for resizing and cold migration."),
    privateKeyFile: text.optional().describe("The same from a file, relative to the spec."),
  }).optional(),
  ingress: z
    .union([z.literal(false), ingress], "must be false, or a map of settings")
    .optional()
    .describe("Settings of the API's and the console's Ingress, or false for none."),
  immutableJobs: z
    .array(text)
    .optional()
    .describe("Jobs to delete just before an upgrade. Default: nova-bootstrap and nova-cell-setup."),
  fluxRelease: z
    .union([z.literal(false), fluxRelease], "must be false, or a map of name and namespace")
    .optional()
    .describe("The Flux HelmRelease to retire, or false. Default: one with the release's name and namespace."),
  flavors: z.array(flavorSchema).optional(),
  cloud: text.optional().describe("The cloud in clouds.yaml. Default: OS_CLOUD, else the OS_* variables."),
  instancetypes: z
    .boolean()
    .optional()
    .describe("Also create a KubeVirt instancetype for each flavor. Default: false."),
  timeout: text.optional().describe("How long each step may take. Default: 10m."),
};

export const novaSchema = strictMap(fields);
export const NOVA_KEYS = Object.keys(fields);
