import type { NovaPlan } from "../../components/services/nova/nova-plan";
import { PlannedNovaService, type NovaServiceArgs } from "../../components/services/nova/nova-service";
import { ambientKubernetes } from "../../components/kubernetes/provider";

/** The outputs of a Nova stack. None is secret. */
export interface NovaOutputs {
  revision: number;
  urls: Record<string, string>;
  flavorIds: Record<string, string>;
  sshPublicKey: string;
}

export function novaProgram(args: NovaServiceArgs, plan: NovaPlan): Record<keyof NovaOutputs, unknown> {
  // Whatever managed the release before has usually made its Ingresses too.
  const providers = [ambientKubernetes({ upsertExistingObjects: true })];
  const { revision, urls, flavorIds, sshPublicKey } = new PlannedNovaService("nova", args, plan, { providers });
  return { revision, urls, flavorIds, sshPublicKey };
}
