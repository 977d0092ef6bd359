import { quote, type Report } from "../../../../lib/faults";
import type { Tags } from "../connection/tags";

/** A cluster, where it is, and the one state that has made it. */
export interface Owner {
  account: string;
  region: string;
  infraId: string;
  clusterName: string;
  baseDomain: string;
  /** A random id of the state. */
  holder: string;
}

/** Only what muster creates has it. It tells a cluster from one that another state has made again under the same names. */
export const HOLDER_TAG = "muster/holder";

const CLUSTER_PREFIX = "kubernetes.io/cluster/";
const CLUSTER_API_PREFIX = "sigs.k8s.io/cluster-api-provider-aws/cluster/";

/** AWS takes 50, and muster and the cluster add their own. The installer has the same limit. */
const MAX_TAGS = 25;

/** Its value is `owned` on what is the cluster's, and `shared` on what the cluster borrows. */
export function clusterTag(infraId: string): string {
  return CLUSTER_PREFIX + infraId;
}

/**
 * The mark of a security group that must not have the cluster's tag. The cluster adds a Service's rules to the one group
 * of an instance that has that tag, and to none if there are several.
 */
export function clusterApiTag(infraId: string): string {
  return CLUSTER_API_PREFIX + infraId;
}

export function isOwned(tags: Tags, infraId: string): boolean {
  return tags[clusterTag(infraId)] === "owned" || tags[clusterApiTag(infraId)] === "owned";
}

/** A zone gets its tags up to a minute after it is created, and its comment at once. A kill may come in between. */
export function zoneComment(infraId: string, holder: string): string {
  return `Private zone of the cluster ${infraId}, held by ${holder}`;
}

export function holderInComment(comment: string | undefined, infraId: string): string | undefined {
  const start = zoneComment(infraId, "");
  return comment?.startsWith(start) ? comment.slice(start.length) : undefined;
}

export function checkTags(tags: Tags, report: Report): void {
  const keys = Object.keys(tags);
  if (keys.length > MAX_TAGS) report(["tags"], `has ${keys.length} tags; there is room for ${MAX_TAGS} of yours`);
  const fits = (text: string, length: number): boolean =>
    text.length <= length && /^[\p{L}\p{N} _.:/=+@-]*$/u.test(text);
  const help = 'letters, digits, spaces and "_.:/=+@-"';
  for (const [key, value] of Object.entries(tags)) {
    const fault = (message: string): void => report(["tags", key], message);
    const first = keys.find((other) => other.toLowerCase() === key.toLowerCase());
    if (!key || !fits(key, 128)) fault(`is not a key that every service takes; use at most 128 ${help}`);
    else if (/^aws:/i.test(key)) fault("starts with aws:, which AWS keeps for itself; rename it");
    else if (/^name$/i.test(key)) fault("is what the cluster finds its subnets and groups by; remove it");
    else if (key === HOLDER_TAG || key.startsWith(CLUSTER_PREFIX) || key.startsWith(CLUSTER_API_PREFIX))
      fault("is the mark of a cluster's ownership; remove it");
    else if (first !== key) fault(`is the same key as ${first} to IAM; keep one`);
    if (!fits(value, 256)) fault(`${quote(value)} is not a value that every service takes; use at most 256 ${help}`);
  }
}
