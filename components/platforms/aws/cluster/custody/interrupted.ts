import { MusterError } from "../../../../../lib/errors";
import type { StoredResource, StoredState } from "../../../../../lib/stored-state";
import { unlessMissing } from "../../connection/errors";
import { allPages } from "../../connection/pages";
import { tagsOf } from "../../connection/tags";
import { copiedImageName } from "../names";
import { HOLDER_TAG } from "../tags";
import { tagsByArn } from "./balancers";
import { asFound, type Found, type Search } from "./found";

// AWS chooses most ids, so an update that is killed leaves resources that the next would create a second time.

const INSTANCE = "aws:ec2/instance:Instance";

/** A state, and all that exists of its cluster and has its holder. */
export interface Held {
  search: Search;
  state: StoredState;
  holder: string;
  found: Found[];
}

function isMaster({ kind, name }: Found): boolean {
  return kind === "instance" && /-master-\d+$/.test(name ?? "");
}

/** Backups and clones have their original's tags, the holder among them, and no update has made those. */
function isOfAnUpdate(found: Found, { infraId, aws }: Search): boolean {
  const { kind, name } = found;
  if (kind === "instance") return isMaster(found) || name === `${infraId}-bootstrap`;
  if (kind === "image") return name === copiedImageName(infraId, aws.region);
  return !["record", "snapshot", "volume", "network interface"].includes(kind);
}

function isRecorded({ resources }: StoredState, id: string | undefined): boolean {
  return resources.some((resource) => resource.id === id);
}

/** A control-plane machine may have joined etcd, so it is taken into the state. The next refresh reads its outputs. */
export function adoptMasters({ state, found, search }: Held): StoredResource[] {
  return state.pendingCreates.flatMap((resource) => {
    const host = `${search.infraId}-${/master-\d+$/.exec(resource.urn)?.[0]}`;
    const live = found.find((it) => isMaster(it) && it.name === host && !isRecorded(state, it.id));
    if (resource.type !== INSTANCE || !live) return [];
    return [{ ...resource, id: live.id, outputs: { ...resource.inputs, id: live.id } }];
  });
}

/** What the state has made and not recorded. Nothing can have been built on it, so it is removed and made again. */
export async function findDebris(held: Held): Promise<Found[]> {
  const unrecorded = held.found.filter((it) => isOfAnUpdate(it, held.search) && !isRecorded(held.state, it.id));
  const master = unrecorded.find(isMaster);
  if (master) {
    throw new MusterError(
      `The ${master.description} is this stack's, and its state does not know it. Nothing was changed. ` +
        "If this is an old copy of the state, bring back the newest. If not, terminate that instance.",
    );
  }
  return [...(await findUnrecordedParts(held)), ...unrecorded];
}

/** The parts of recorded resources that AWS would refuse to create twice. */
export async function findUnrecordedParts(held: Held): Promise<Found[]> {
  const recorded = (kind: string): string[] =>
    held.found.filter((it) => it.kind === kind && isRecorded(held.state, it.id)).map(({ id }) => id);
  const lists = await Promise.all([
    findListeners(held, recorded("load balancer")),
    findRules(held, recorded("security group")),
    findRouting(held, recorded("route table")),
  ]);
  return lists.flat();
}

async function findListeners({ search, state, holder }: Held, balancers: string[]): Promise<Found[]> {
  const { elbv2 } = search.aws;
  const pages = await Promise.all(
    balancers.map((LoadBalancerArn) => unlessMissing(elbv2.describeListeners({ LoadBalancerArn }))),
  );
  const arns = pages.flatMap((page) => page?.Listeners ?? []).map(({ ListenerArn }) => ListenerArn!);
  const unrecorded = await tagsByArn(
    search,
    arns.filter((arn) => !isRecorded(state, arn)),
  );
  return [...unrecorded]
    .filter(([, tags]) => tags[HOLDER_TAG] === holder)
    .map(([id, tags]) =>
      asFound(search, "listener", { id, tags, remove: () => elbv2.deleteListener({ ListenerArn: id }) }),
    );
}

/** The rules that the cluster adds have no holder. */
async function findRules({ search, state, holder }: Held, groups: string[]): Promise<Found[]> {
  if (groups.length === 0) return [];
  const { ec2 } = search.aws;
  const rules = await allPages(
    (NextToken) => ec2.describeSecurityGroupRules({ Filters: [{ Name: "group-id", Values: groups }], NextToken }),
    (page) => page.SecurityGroupRules,
  );
  return rules
    .filter(
      ({ SecurityGroupRuleId, Tags }) => tagsOf(Tags)[HOLDER_TAG] === holder && !isRecorded(state, SecurityGroupRuleId),
    )
    .map(({ SecurityGroupRuleId: id = "", GroupId, IsEgress, Tags }) => {
      const request = { GroupId, SecurityGroupRuleIds: [id] };
      const remove = (): Promise<unknown> =>
        IsEgress ? ec2.revokeSecurityGroupEgress(request) : ec2.revokeSecurityGroupIngress(request);
      return asFound(search, "rule", { id, tags: tagsOf(Tags), remove });
    });
}

/** Routes and associations have no tags. One counts if the state lacks it, and it leads to something of the state's. */
async function findRouting({ search, state }: Held, tables: string[]): Promise<Found[]> {
  if (tables.length === 0) return [];
  const { ec2 } = search.aws;
  const has = (type: string, key: string, id: string | undefined): boolean =>
    state.resources.some((it) => it.type.endsWith(`:${type}`) && it.inputs?.[key] === id);
  const { RouteTables = [] } = (await unlessMissing(ec2.describeRouteTables({ RouteTableIds: tables }))) ?? {};
  return RouteTables.flatMap(({ RouteTableId, Routes = [], Associations = [] }) => {
    const routes = Routes.filter(
      ({ DestinationCidrBlock, GatewayId, NatGatewayId }) =>
        DestinationCidrBlock === "0.0.0.0/0" &&
        isRecorded(state, NatGatewayId ?? GatewayId ?? "") &&
        !has("Route", "routeTableId", RouteTableId),
    ).map(({ DestinationCidrBlock }) => ({
      id: `${DestinationCidrBlock} of ${RouteTableId}`,
      remove: () => ec2.deleteRoute({ RouteTableId, DestinationCidrBlock }),
    }));
    const associations = Associations.filter(
      ({ SubnetId = "" }) => isRecorded(state, SubnetId) && !has("RouteTableAssociation", "subnetId", SubnetId),
    ).map(({ RouteTableAssociationId: id = "" }) => ({
      id,
      remove: () => ec2.disassociateRouteTable({ AssociationId: id }),
    }));
    return [...routes, ...associations].map((it) => asFound(search, "route", { ...it, tags: {} }));
  });
}
