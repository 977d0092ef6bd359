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

/** The page of this CI job. Whoever can read the fleet's objects sees it, so it has no user, password or query. */
export function jobUrl(env: Env): string | undefined {
  const given = env.MUSTER_JOB_URL || env.CI_JOB_URL || gitHubUrl(env) || prowUrl(env) || env.BUILD_URL;
  if (!given || !URL.canParse(given)) return undefined;
  const { protocol, origin, pathname } = new URL(given);
  return ["http:", "https:"].includes(protocol) ? origin + pathname : undefined;
}

function gitHubUrl(env: Env): string | undefined {
  const { GITHUB_SERVER_URL: server = "https://github.com", GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = env;
  return repository && run && `${server}/${repository}/actions/runs/${run}/attempts/${env.GITHUB_RUN_ATTEMPT ?? 1}`;
}

/** Prow tells a job where its pages are only if the job's decoration has a `job_url_prefix`. */
function prowUrl({ PROW_JOB_ID, JOB_SPEC, JOB_NAME, BUILD_ID }: Env): string | undefined {
  if (!PROW_JOB_ID || !JOB_SPEC || !JOB_NAME || !BUILD_ID) return undefined;
  try {
    const spec = JSON.parse(JOB_SPEC) as { decoration_config: { gcs_configuration: { job_url_prefix: string } } };
    return new URL(`/view/prowjob/${JOB_NAME}/${BUILD_ID}`, spec.decoration_config.gcs_configuration.job_url_prefix)
      .href;
  } catch {
    return undefined;
  }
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
