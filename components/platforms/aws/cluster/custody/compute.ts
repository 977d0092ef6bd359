import type { Filter } from "@aws-sdk/client-ec2";
import { livingInstances, terminate } from "../../connection/instances";
import { allPages } from "../../connection/pages";
import { tagsOf } from "../../connection/tags";
import { clusterTag } from "../tags";
import { owned, type Found, type Search } from "./found";

export function tagFilter(key: string, value: string = "owned"): Filter[] {
  return [{ Name: `tag:${key}`, Values: [value] }];
}

export async function findInstances(search: Search): Promise<Found[]> {
  const { aws, infraId, signal } = search;
  const instances = await livingInstances(aws, { Filters: tagFilter(clusterTag(infraId)) });
  const candidates = instances.map(({ InstanceId: id = "", Tags }) => ({
    id,
    tags: tagsOf(Tags),
    remove: () => terminate(aws, id, signal),
  }));
  return owned(search, "instance", candidates);
}

/** A volume that goes with its instance is left out. */
export async function findVolumes(search: Search): Promise<Found[]> {
  const { ec2 } = search.aws;
  const volumes = await allPages(
    (NextToken) => ec2.describeVolumes({ Filters: tagFilter(clusterTag(search.infraId)), NextToken }),
    (page) => page.Volumes,
  );
  const candidates = volumes
    .filter(({ State, Attachments }) => !State?.startsWith("delet") && !Attachments?.[0]?.DeleteOnTermination)
    .map(({ VolumeId: id = "", Tags }) => ({
      id,
      tags: tagsOf(Tags),
      remove: () => ec2.deleteVolume({ VolumeId: id }),
    }));
  return owned(search, "volume", candidates);
}

/** The snapshots of a copied image have no tags, and go with it. */
export async function findImages(search: Search): Promise<Found[]> {
  const { ec2 } = search.aws;
  const request = { Owners: ["self"], Filters: tagFilter(clusterTag(search.infraId)) };
  const { Images = [] } = await ec2.describeImages(request);
  const candidates = Images.map(({ ImageId: id = "", Tags }) => ({
    id,
    tags: tagsOf(Tags),
    remove: () => ec2.deregisterImage({ ImageId: id, DeleteAssociatedSnapshots: true }),
  }));
  return owned(search, "image", candidates);
}

export async function findSnapshots(search: Search): Promise<Found[]> {
  const { ec2 } = search.aws;
  const Filters = tagFilter(clusterTag(search.infraId));
  const snapshots = await allPages(
    (NextToken) => ec2.describeSnapshots({ OwnerIds: ["self"], Filters, NextToken }),
    (page) => page.Snapshots,
  );
  const candidates = snapshots.map(({ SnapshotId: id = "", Tags }) => ({
    id,
    tags: tagsOf(Tags),
    remove: () => ec2.deleteSnapshot({ SnapshotId: id }),
  }));
  return owned(search, "snapshot", candidates);
}
