import { allMarked } from "../../connection/pages";
import { unlessMissing } from "../../connection/errors";
import { tagsOf, type Tags } from "../../connection/tags";
import { inChunks, owned, type Candidate, type Found, type Search } from "./found";

export type IamKind = "role" | "instance profile" | "user";

/** The credential operator names a user after this much of the infraID. */
const PREFIX_LENGTH = 20;

/** Undefined if there is no such thing. */
export async function iamTags(
  { aws: { iam } }: Pick<Search, "aws">,
  kind: IamKind,
  name: string,
): Promise<Tags | undefined> {
  const ask = {
    role: async () => (await iam.getRole({ RoleName: name })).Role,
    "instance profile": async () => (await iam.getInstanceProfile({ InstanceProfileName: name })).InstanceProfile,
    user: () => iam.listUserTags({ UserName: name }),
  }[kind];
  const answer = await unlessMissing<{ Tags?: { Key?: string; Value?: string }[] } | undefined>(ask());
  return answer && tagsOf(answer.Tags);
}

/** IAM's listings have no tags, and an account may have thousands of entries, so only likely names are asked about. */
async function findNamed(
  search: Search,
  kind: IamKind,
  names: string[],
  remove: (name: string) => Promise<void>,
): Promise<Found[]> {
  const likely = names.filter((name) => name.startsWith(search.infraId.slice(0, PREFIX_LENGTH)));
  const candidateOf = async (id: string): Promise<Candidate> => ({
    id,
    name: id,
    tags: (await iamTags(search, kind, id)) ?? {},
    remove: () => remove(id),
  });
  return owned(search, kind, await inChunks(likely, 5, (chunk) => Promise.all(chunk.map(candidateOf))));
}

export async function findProfiles(search: Search): Promise<Found[]> {
  const { iam } = search.aws;
  const names = await allMarked(async (Marker) => {
    const page = await iam.listInstanceProfiles({ Marker, MaxItems: 1000 });
    return [page.InstanceProfiles?.map((it) => it.InstanceProfileName!), page.Marker];
  });
  return findNamed(search, "instance profile", names, async (InstanceProfileName) => {
    const { InstanceProfile } = await iam.getInstanceProfile({ InstanceProfileName });
    for (const { RoleName } of InstanceProfile?.Roles ?? [])
      await iam.removeRoleFromInstanceProfile({ InstanceProfileName, RoleName });
    await iam.deleteInstanceProfile({ InstanceProfileName });
  });
}

export async function findRoles(search: Search): Promise<Found[]> {
  const { iam } = search.aws;
  const names = await allMarked(async (Marker) => {
    const page = await iam.listRoles({ Marker, MaxItems: 1000 });
    return [page.Roles?.map((it) => it.RoleName!), page.Marker];
  });
  return findNamed(search, "role", names, async (RoleName) => {
    for (const PolicyName of (await iam.listRolePolicies({ RoleName })).PolicyNames ?? [])
      await iam.deleteRolePolicy({ RoleName, PolicyName });
    for (const { PolicyArn } of (await iam.listAttachedRolePolicies({ RoleName })).AttachedPolicies ?? [])
      await iam.detachRolePolicy({ RoleName, PolicyArn });
    await iam.deleteRole({ RoleName });
  });
}

/** The cluster makes a user for each of its operators, unless its credentials are passed through or manual. */
export async function findUsers(search: Search): Promise<Found[]> {
  const { iam } = search.aws;
  const names = await allMarked(async (Marker) => {
    const page = await iam.listUsers({ Marker, MaxItems: 1000 });
    return [page.Users?.map((it) => it.UserName!), page.Marker];
  });
  return findNamed(search, "user", names, async (UserName) => {
    for (const PolicyName of (await iam.listUserPolicies({ UserName })).PolicyNames ?? [])
      await iam.deleteUserPolicy({ UserName, PolicyName });
    for (const { PolicyArn } of (await iam.listAttachedUserPolicies({ UserName })).AttachedPolicies ?? [])
      await iam.detachUserPolicy({ UserName, PolicyArn });
    for (const { AccessKeyId } of (await iam.listAccessKeys({ UserName })).AccessKeyMetadata ?? [])
      await iam.deleteAccessKey({ UserName, AccessKeyId });
    await iam.deleteUser({ UserName });
  });
}
