/** What every stack with Kubernetes objects needs of the CLI. */
export const KUBERNETES_NEEDS = {
  tools: ["pulumi-resource-kubernetes"],
  // A write can land though its answer is lost. The claims have made sure that what exists by then is the stack's own.
  engineEnv: { PULUMI_K8S_UPSERT_EXISTING_OBJECTS: "true" },
};
