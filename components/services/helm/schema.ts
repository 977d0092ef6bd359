import { z } from "zod";
import { data, number, setting, strictMap, text } from "../../../lib/schema";

const fluxRelease = strictMap({
  name: text.optional().describe("Default: the release's name."),
  namespace: text.optional().describe("Default: the release's namespace."),
});

export const chartKeys = {
  chart: text.describe(
    "A chart's folder or archive, relative to the spec; an oci:// or https:// address; or its name in repository.",
  ),
  repository: text.optional().describe("The URL of a chart repository."),
  version: text.optional().describe("The chart's version. Required for a chart in a repository or registry."),
};

export const releaseKeys = {
  name: text.optional().describe("The Helm release's name. Default: the resource's."),
  namespace: text.describe("It is created if need be, and never deleted."),
  ...chartKeys,
  immutableJobs: z.array(text).optional().describe("Jobs to delete just before an upgrade."),
  fluxRelease: z
    .union([z.literal(false), fluxRelease], "must be false, or a map of name and namespace")
    .optional()
    .describe("The Flux HelmRelease to retire, or false. Default: one with the release's name and namespace."),
  timeout: setting(text, "10m", "How long each step may take."),
};

export const ingressOptionKeys = {
  className: text.optional().describe("Default: the cluster's default class."),
  tlsSecret: text.optional().describe("The Secret with the certificate. Default: <service>-certs."),
  clusterIssuer: text.optional().describe("The cert-manager ClusterIssuer that fills that Secret. Default: none."),
  annotations: z.record(z.string(), text).optional(),
};

export const ingressSchema = strictMap({ host: text, service: text, port: number, ...ingressOptionKeys });

export const helmKeys = {
  ...releaseKeys,
  /** A list is merged in order, as by Ansible's recursive `combine`. All values are kept as a secret. */
  values: z.union([data, z.array(data.nullish())], "must be a map, or a list of maps").optional(),
  /**
   * Alternatives to merge `values` over. Each install or upgrade takes the first that keeps the live selectors.
   * A change to them alone causes no upgrade.
   */
  presets: z.array(data).optional(),
  ingresses: z.record(z.string(), ingressSchema).optional(),
  /** The Deployments that must have rolled out before the service counts as ready. */
  deployments: z.array(text).optional(),
};

export type ChartSettings = z.output<z.ZodObject<typeof chartKeys>>;
export type ReleaseSettings = ChartSettings & Partial<z.output<z.ZodObject<typeof releaseKeys>>>;
export type IngressSettings = z.output<typeof ingressSchema>;
export type HelmSettings = z.output<z.ZodObject<typeof helmKeys>>;
