import { kubernetesReviewer } from "../../kubernetes/review";
import type { Reviewer } from "../../review";

export const novaReviewer: Reviewer = {
  ...kubernetesReviewer,
  stages: {
    release: /^HelmRelease /,
    ingresses: /^Ingress /,
    rollout: /^Readiness nova-rollout$/,
    flavors: /^FlavorList |Instancetype | nova-instancetypes$/,
  },
};
