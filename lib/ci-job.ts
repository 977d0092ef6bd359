import { hostname, userInfo } from "node:os";
import type { Env } from "./process";
import { digest } from "./names";

/** A name that is the same in every step of this CI job, and different in every other job. */
export function jobName(env: Env): string | undefined {
  if (env.CI_JOB_ID) return `gitlab-${env.CI_JOB_ID}`;
  if (env.GITHUB_RUN_ID) {
    // The legs of a matrix share run, attempt and job. Only their runners tell them apart.
    const leg = digest([env.GITHUB_REPOSITORY, env.GITHUB_JOB, env.RUNNER_NAME], 6);
    return `github-${env.GITHUB_RUN_ID}-${env.GITHUB_RUN_ATTEMPT ?? 1}-${leg}`;
  }
  if (env.PROW_JOB_ID) return `prow-${env.PROW_JOB_ID}`;
  if (env.BUILD_TAG) return env.BUILD_TAG;
  if (env.JENKINS_URL && env.BUILD_NUMBER) return `jenkins-${env.JOB_NAME ?? "job"}-${env.BUILD_NUMBER}`;
  return undefined;
}

export interface Placement {
  project: string;
  stack: string;
  resource: string;
}

/**
 * Who is creating objects: the same after the state was lost, and different for anyone else. It is how a run tells
 * its own leftovers, which it removes, from a neighbour's objects, which it must not touch.
 */
export function holderId(env: Env, placement: Placement, ownerUid: string | undefined): string {
  return digest([ownerUid, jobName(env) ?? (ownerUid ? "" : workstation(env)), placement], 16);
}

function workstation(env: Env): unknown {
  return [hostname(), process.getuid?.() ?? userInfo().username, env.PULUMI_BACKEND_URL];
}
