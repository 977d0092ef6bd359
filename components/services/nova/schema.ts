import { z } from "zod";
import { data, number, setting, strictMap, text } from "../../../lib/schema";
import { chartKeys, ingressOptionKeys, releaseKeys } from "../helm/schema";

/** A boolean, also in the words that Ansible takes for one. */
export const ansibleBoolean = z.preprocess((value) => {
  const word = typeof value === "string" || typeof value === "number" ? String(value).toLowerCase() : "";
  return /^(y|yes|on|1|t|true)$/.test(word) || (/^(n|no|off|0|f|false)$/.test(word) ? false : value);
}, z.boolean());

export const flavorKeys = {
  name: text,
  id: text.optional().describe("auto is the same as leaving it out. Default: a new UUID."),
  vcpus: number,
  ram: number.describe("In MiB."),
  disk: setting(number, 0, "In GiB."),
  ephemeral: setting(number, 0, "In GiB."),
  swap: setting(number, 0, "In MiB."),
  isPublic: setting(z.boolean(), true),
  rxtxFactor: setting(number, 1),
  description: text.optional(),
  extraSpecs: z.record(z.string(), text).optional().describe("The whole set: any other is removed."),
};

/** The keys of Atmosphere's `nova_flavors` that differ from muster's, each with the key that it stands for. */
export const ROLE_SPELLINGS = {
  flavorid: "id",
  is_public: "isPublic",
  rxtx_factor: "rxtxFactor",
  extra_specs: "extraSpecs",
} as const;

export const flavorSchema = strictMap({
  ...flavorKeys,
  flavorid: flavorKeys.id.describe("Atmosphere's spelling of id."),
  is_public: ansibleBoolean.optional().describe("Atmosphere's spelling of isPublic."),
  rxtx_factor: flavorKeys.rxtxFactor.describe("Atmosphere's spelling of rxtxFactor."),
  extra_specs: flavorKeys.extraSpecs.describe("Atmosphere's spelling of extraSpecs."),
});

/** The arguments of `NovaFlavors`. */
export const flavorListKeys = {
  flavors: z.array(flavorSchema),
  cloud: text.optional().describe("The cloud in clouds.yaml. Default: OS_CLOUD, else the OS_* variables."),
  /** How long to keep trying while Keystone or Nova is unavailable. */
  timeout: releaseKeys.timeout,
  /**
   * A Kubernetes namespace for a ConfigMap that notes each flavor with a set `id` before it is created. Without it,
   * such a flavor counts as adopted if the run that created it was killed.
   */
  journal: strictMap({
    connection: strictMap({
      kubeconfig: text.optional(),
      context: text.optional(),
      cluster: text.optional(),
    }).optional(),
    namespace: text,
  }).optional(),
};

const ingressOptions = {
  ...ingressOptionKeys,
  tlsSecret: ingressOptionKeys.tlsSecret.describe("Default: nova-api-certs and nova-novncproxy-certs."),
};

/** The outer options apply to both Ingresses, unless `api` or `novnc` has its own. Annotations are merged. */
const ingress = strictMap({
  ...ingressOptions,
  api: strictMap(ingressOptions).optional().describe("For the API's Ingress alone."),
  novnc: strictMap(ingressOptions).optional().describe("For the console's Ingress alone."),
});

const privateKey = z
  .string()
  .optional()
  .describe("The key with which compute nodes log in to each other, for resizing and cold migration.");

/** The arguments of `NovaService`. */
export const novaKeys = {
  name: setting(text, "nova", "The Helm release's name."),
  namespace: setting(text, "openstack", releaseKeys.namespace.description),
  ...chartKeys,
  domain: text
    .optional()
    .describe("Gives the hosts compute.<domain> and vnc.<domain>, unless the values' endpoints name others."),
  values: data.optional().describe("Merged over muster's own and the files. A null removes a default of the chart."),
  ssh: strictMap({ privateKey }).optional(),
  ingress: z
    .union([z.literal(false), ingress], "must be false, or a map of settings")
    .optional()
    .describe("Settings of the API's and the console's Ingress, or false for none."),
  immutableJobs: setting(z.array(text), ["nova-bootstrap", "nova-cell-setup"], releaseKeys.immutableJobs.description),
  fluxRelease: releaseKeys.fluxRelease,
  flavors: flavorListKeys.flavors.optional(),
  cloud: flavorListKeys.cloud,
  instancetypes: setting(z.boolean(), false, "Also create a KubeVirt instancetype for each flavor."),
  timeout: releaseKeys.timeout,
};

/** A spec also has the keys that name files. */
export const novaSpecKeys = {
  kind: z.literal("nova"),
  ...novaKeys,
  ssh: strictMap({
    privateKey,
    privateKeyFile: text.optional().describe("The same from a file, relative to the spec."),
  }).optional(),
  valuesFiles: z
    .array(text)
    .optional()
    .describe("Files of values, relative to the spec, read as Helm reads them. A later one wins."),
};

export const novaSchema = strictMap(novaSpecKeys);

/** What is left out stays as it is in a flavor that exists, and gets its default in a new one. */
export type Flavor = z.output<z.ZodObject<typeof flavorKeys>>;
/** A flavor in either spelling. */
export type WrittenFlavor = z.output<typeof flavorSchema>;
export type FlavorListSettings = z.output<z.ZodObject<typeof flavorListKeys>>;
export type JournalPlace = NonNullable<FlavorListSettings["journal"]>;
export type NovaIngress = z.output<typeof ingress>;
export type NovaSettings = z.output<z.ZodObject<typeof novaKeys>>;
