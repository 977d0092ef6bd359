import { allMarked } from "../../connection/pages";
import { unlessMissing } from "../../connection/errors";
import { tagsOf, type Tags } from "../../connection/tags";
import { inChunks, owned, type Found, type Search } from "./found";

export interface FoundBalancer extends Found {
  dnsName: string;
}

const TAGS_PER_REQUEST = 20;

/** Both muster's balancers and those of the cluster's Services, which may be classic ones. */
export async function findBalancers(search: Search): Promise<FoundBalancer[]> {
  return (await Promise.all([findClassic(search), findNewer(search)])).flat();
}

async function findClassic(search: Search): Promise<FoundBalancer[]> {
  const { elb } = search.aws;
  const all = await allMarked(async (Marker) => {
    const page = await elb.describeLoadBalancers({ Marker });
    return [page.LoadBalancerDescriptions, page.NextMarker];
  });
  const tags = await tagsById(
    all.map((it) => it.LoadBalancerName!),
    async (LoadBalancerNames) =>
      (await elb.describeTags({ LoadBalancerNames })).TagDescriptions?.map((it) => [
        it.LoadBalancerName!,
        tagsOf(it.Tags),
      ]),
  );
  return all.flatMap(({ LoadBalancerName: id = "", DNSName: dnsName = "" }) => {
    const remove = (): Promise<unknown> => elb.deleteLoadBalancer({ LoadBalancerName: id });
    const found = owned(search, "load balancer", [{ id, name: id, tags: tags.get(id) ?? {}, remove }]);
    return found.map((it) => ({ ...it, dnsName }));
  });
}

async function findNewer(search: Search): Promise<FoundBalancer[]> {
  const { elbv2 } = search.aws;
  const all = await allMarked(async (Marker) => {
    const page = await elbv2.describeLoadBalancers({ Marker });
    return [page.LoadBalancers, page.NextMarker];
  });
  const tags = await tagsByArn(
    search,
    all.map((it) => it.LoadBalancerArn!),
  );
  return all.flatMap(({ LoadBalancerArn: id = "", LoadBalancerName: name, DNSName: dnsName = "" }) => {
    const remove = (): Promise<unknown> => elbv2.deleteLoadBalancer({ LoadBalancerArn: id });
    const found = owned(search, "load balancer", [{ id, name, tags: tags.get(id) ?? {}, remove }]);
    return found.map((it) => ({ ...it, dnsName }));
  });
}

export async function findTargetGroups(search: Search): Promise<Found[]> {
  const { elbv2 } = search.aws;
  const all = await allMarked(async (Marker) => {
    const page = await elbv2.describeTargetGroups({ Marker });
    return [page.TargetGroups, page.NextMarker];
  });
  const tags = await tagsByArn(
    search,
    all.map((it) => it.TargetGroupArn!),
  );
  const candidates = all.map(({ TargetGroupArn: id = "", TargetGroupName: name }) => ({
    id,
    name,
    tags: tags.get(id) ?? {},
    remove: () => elbv2.deleteTargetGroup({ TargetGroupArn: id }),
  }));
  return owned(search, "target group", candidates);
}

export function tagsByArn({ aws }: Search, arns: string[]): Promise<Map<string, Tags>> {
  return tagsById(arns, async (ResourceArns) =>
    (await aws.elbv2.describeTags({ ResourceArns })).TagDescriptions?.map((it) => [it.ResourceArn!, tagsOf(it.Tags)]),
  );
}

/** One balancer that somebody has just deleted fails the whole request, so the others are then asked for one by one. */
async function tagsById(
  ids: string[],
  ask: (ids: string[]) => Promise<[string, Tags][] | undefined>,
): Promise<Map<string, Tags>> {
  const askEach = (chunk: string[]): Promise<[string, Tags][]> => inChunks(chunk, 1, (one) => unlessMissing(ask(one)));
  return new Map(
    await inChunks(ids, TAGS_PER_REQUEST, async (chunk) => (await unlessMissing(ask(chunk))) ?? askEach(chunk)),
  );
}
