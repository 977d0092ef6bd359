import { z } from "zod";
import { badInput } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { readProfile } from "./profile";

const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;
const NOT_A_REGION = "must be a region, such as eu-west-1";

export const regionName = z.string().regex(REGION, NOT_A_REGION);

/** The region that the AWS CLI would use. */
export function findRegion(env: Env): string | undefined {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || readProfile(env).settings?.region;
}

/** `given` is the spec's, which wins over the environment's. */
export function readRegion(env: Env, given?: string): string {
  const region = given ?? findRegion(env);
  if (!region) throw badInput("Found no AWS region. Give one in the spec, or set AWS_REGION.");
  if (!REGION.test(region)) throw badInput(`The environment's AWS region ${NOT_A_REGION}, not "${region}".`);
  return region;
}
