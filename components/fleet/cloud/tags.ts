export type Tags = Record<string, string>;

/**
 * What everything of a fleet is tagged with. No value is empty, or has more than 63 characters, a slash, a comma or an
 * equals sign. Stored things have these keys, so they may never change.
 */
export const TAG = {
  fleet: "muster-fleet",
  /** A random id of the state that made it. */
  holder: "muster-holder",
  /** A digest of the job and the stack, which is the same after the state was lost. */
  origin: "muster-origin",
  /** A digest of the CI job, if one made it. Fleets of different jobs may have the same name. */
  ciJob: "muster-ci-job",
  created: "muster-created",
  /** A time such as 2030-01-31T12:00:00Z, or "never". */
  expires: "muster-expires",
  protect: "muster-protect",
  /** Set by `run --keep-on-failure`. */
  kept: "muster-kept",
} as const;

/** What a VM has beside those. */
export const VM_TAG = {
  host: "muster-host",
  /** The link to the CI job. */
  job: "muster-job",
  size: "muster-size",
  cpus: "muster-cpus",
  memory: "muster-memory",
  /** `user:port`, if muster logs in to it. */
  login: "muster-login",
  hostKey: "muster-host-key",
} as const;

export const NEVER = "never";

export function hasTags({ tags }: { tags: Tags }, wanted: Tags): boolean {
  return TAG.fleet in tags && Object.entries(wanted).every(([key, value]) => tags[key] === value);
}

/** A time as the tags have it. */
export function timeTag(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+/, "");
}

/** In milliseconds. A tag that cannot be read counts as never, so that a slip of the hand deletes nothing. */
export function expiryOf({ tags }: { tags: Tags }): number {
  const text = tags[TAG.expires] ?? "";
  return (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(text) && Date.parse(text)) || Infinity;
}
