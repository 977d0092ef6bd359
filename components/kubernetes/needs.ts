/** What every stack with Kubernetes objects needs of the CLI. */
export const KUBERNETES_NEEDS = {
  tools: ["pulumi-resource-kubernetes"],
  // A write can succeed though its response is lost. The claims have checked that no one else has these names.
  engineEnv: { PULUMI_K8S_UPSERT_EXISTING_OBJECTS: "true" },
};
