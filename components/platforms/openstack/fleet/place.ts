import type { Env } from "../../../../lib/process";
import type { Place } from "../../../fleet/cloud/adapter";
import { cloudIfAny, type CloudChoice } from "../connection/login";

/** Stands for the region where nothing names one, as is usual in a cloud that has only one. */
const NO_REGION = "default";

export function locate({ cloud, region }: CloudChoice, env: Env): Place {
  const namespace = region ?? cloudIfAny({ cloud }, env)?.region ?? (env.OS_REGION_NAME || NO_REGION);
  return { namespace, ...(cloud !== undefined && { cloud }) };
}

export function choiceOf({ cloud, namespace }: Place): CloudChoice {
  return { cloud, region: namespace === NO_REGION ? undefined : namespace };
}
