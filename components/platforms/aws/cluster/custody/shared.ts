import { allPages } from "../../connection/pages";
import { tagsOf } from "../../connection/tags";
import { clusterTag } from "../tags";
import { tagFilter } from "./compute";
import type { TaggedZone } from "./dns";
import { asFound, type Found, type Search } from "./found";
import { iamTags } from "./iam";

/** Something of the user's that the cluster uses. It has the cluster's tag, as `shared`, for as long as the cluster lives. */
export interface Borrowed {
  kind: "subnet" | "private zone" | "role" | "instance profile";
  id: string;
}

export const SHARED_TAG = "shared tag";

export async function share({ aws, infraId }: Search, { kind, id }: Borrowed): Promise<void> {
  const Tags = [{ Key: clusterTag(infraId), Value: "shared" }];
  await {
    subnet: () => aws.ec2.createTags({ Resources: [id], Tags }),
    "private zone": () =>
      aws.route53.changeTagsForResource({ ResourceType: "hostedzone", ResourceId: id, AddTags: Tags }),
    role: () => aws.iam.tagRole({ RoleName: id, Tags }),
    "instance profile": () => aws.iam.tagInstanceProfile({ InstanceProfileName: id, Tags }),
  }[kind]();
}

/** Removing it takes the tag off, and leaves the thing itself. */
export function sharedTagOf(search: Search, { kind, id }: Borrowed): Found {
  const { aws, infraId } = search;
  const TagKeys = [clusterTag(infraId)];
  const remove = {
    subnet: () => aws.ec2.deleteTags({ Resources: [id], Tags: [{ Key: TagKeys[0] }] }),
    "private zone": () =>
      aws.route53.changeTagsForResource({ ResourceType: "hostedzone", ResourceId: id, RemoveTagKeys: TagKeys }),
    role: () => aws.iam.untagRole({ RoleName: id, TagKeys }),
    "instance profile": () => aws.iam.untagInstanceProfile({ InstanceProfileName: id, TagKeys }),
  }[kind];
  return asFound(search, SHARED_TAG, { id: `of the ${kind} ${id}`, tags: {}, remove });
}

/** IAM cannot be searched by tag, so only the roles and profiles in `borrowed` are looked at. */
export async function findShared(search: Search, zones: TaggedZone[], borrowed: Borrowed[]): Promise<Borrowed[]> {
  const key = clusterTag(search.infraId);
  const subnets = await allPages(
    (NextToken) => search.aws.ec2.describeSubnets({ Filters: tagFilter(key, "shared"), NextToken }),
    (page) => page.Subnets,
  );
  const inIam = borrowed.flatMap(({ kind, id }) =>
    kind === "role" || kind === "instance profile"
      ? iamTags(search, kind, id).then((tags) => ({ kind, id, tags }))
      : [],
  );
  const tagged = [
    ...subnets.map(({ SubnetId: id = "", Tags }) => ({ kind: "subnet" as const, id, tags: tagsOf(Tags) })),
    ...zones.map(({ id, tags }) => ({ kind: "private zone" as const, id, tags })),
    ...(await Promise.all(inIam)),
  ];
  return tagged.filter(({ tags }) => tags?.[key] === "shared").map(({ kind, id }) => ({ kind, id }));
}
