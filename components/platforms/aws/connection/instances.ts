import type { DescribeInstancesRequest, Instance } from "@aws-sdk/client-ec2";
import type { AwsConnection } from "./connection";
import { allPages } from "./pages";
import { untilGone } from "./removal";

/** AWS goes on listing a terminated instance for about an hour. */
export async function livingInstances({ ec2 }: AwsConnection, request: DescribeInstancesRequest): Promise<Instance[]> {
  const instances = await allPages(
    (NextToken) => ec2.describeInstances({ ...request, NextToken }),
    ({ Reservations }) => Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
  return instances.filter(({ State }) => State?.Name !== "terminated");
}

export async function terminate(aws: AwsConnection, id: string, signal?: AbortSignal): Promise<void> {
  await aws.ec2.terminateInstances({ InstanceIds: [id] });
  await untilGone(id, async () => (await livingInstances(aws, { InstanceIds: [id] })).length, signal);
}
