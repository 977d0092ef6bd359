import { TAG, type Tags } from "../../../fleet/cloud/tags";

/** Every server has this tag, since Nova can filter by tags and not by metadata. */
const ANY_FLEET = "muster";
/** In a server's metadata, if it is reached at a floating IP. */
export const FLOATING = "muster-floating-ip";
/** The description of the rules that muster makes, which can have no tags. */
export const RULE_DESCRIPTION = "Made by muster";

const MAX_DESCRIPTION = 255;
const DESCRIBED = [TAG.fleet, TAG.holder, TAG.origin, TAG.ciJob, TAG.expires, TAG.protect];

/** Neutron's tags are plain words, so each holds a key and its value. */
export function neutronTags(tags: Tags): string[] {
  return Object.entries(tags).map(([key, value]) => `${key}=${value}`);
}

/** Neutron adds tags only in a second request. So the description repeats them, for what a kill leaves between the two. */
export function descriptionOf(tags: Tags): string {
  const words = neutronTags(Object.fromEntries(DESCRIBED.flatMap((key) => (key in tags ? [[key, tags[key]!]] : []))));
  while (words.join(" ").length > MAX_DESCRIPTION) words.pop();
  return words.join(" ");
}

/** Of two tags with one key, which an edit and a run that keeps a fleet can leave, the later time counts. */
export function readNeutronTags({ tags = [], description = "" }: { tags?: string[]; description?: string }): Tags {
  const words = tags.some((it) => it.startsWith(`${TAG.fleet}=`)) ? tags.toSorted() : (description ?? "").split(" ");
  const pairs = words.map((word) => /^(muster-[\w-]+)=(.+)$/.exec(word));
  return Object.fromEntries(pairs.flatMap((pair) => (pair ? [[pair[1]!, pair[2]!]] : [])));
}

/** A tag of Nova's has at most 60 characters, so a server has the rest in its metadata. */
export function novaTags(tags: Tags): string[] {
  return [ANY_FLEET, ...(TAG.holder in tags ? [`${TAG.holder}=${tags[TAG.holder]}`] : [])];
}
