import type { InstanceTypeInfo } from "@aws-sdk/client-ec2";
import type { Size } from "../../../fleet/cloud/adapter";
import type { AwsConnection } from "../connection/connection";
import { allPages } from "../connection/pages";

/** As EC2 names them. */
export type Architecture = "x86_64" | "arm64";

/** What muster chooses from: common families with no GPU and no local disk. Of two that are as large, the cheaper is first. */
export const FAMILIES: Record<Architecture, string[]> = {
  x86_64: ["t3", "c6i", "m6i", "r6i", "c5", "m5", "r5", "c7i", "m7i", "r7i"],
  arm64: ["t4g", "c6g", "m6g", "r6g", "c7g", "m7g", "r7g"],
};

export const familyOf = (type: string): string => type.split(".")[0]!;

/** The region's types of these families. Unlike a request by name, a filter does not fail for one that is unknown. */
export function typesOf({ ec2 }: AwsConnection, families: string[]): Promise<InstanceTypeInfo[]> {
  const Filters = [{ Name: "instance-type", Values: families.map((family) => `${family}.*`) }];
  return allPages(
    (NextToken) => ec2.describeInstanceTypes({ Filters, NextToken }),
    (page) => page.InstanceTypes,
  );
}

export function runs({ ProcessorInfo }: InstanceTypeInfo, architecture: Architecture): boolean {
  return ProcessorInfo?.SupportedArchitectures?.includes(architecture) ?? false;
}

/** With a named type, those of its family, among which a slip may be found. */
export async function findSizes(aws: AwsConnection, architecture: Architecture, named?: string): Promise<Size[]> {
  const families = named ? [familyOf(named)] : FAMILIES[architecture];
  const rank = ({ name }: Size): number => families.indexOf(familyOf(name));
  return (await typesOf(aws, families))
    .filter((type) => runs(type, architecture) && (named !== undefined || !type.BareMetal))
    .map(({ InstanceType, VCpuInfo, MemoryInfo }) => ({
      name: InstanceType!,
      cpus: VCpuInfo!.DefaultVCpus!,
      memoryBytes: MemoryInfo!.SizeInMiB! * 2 ** 20,
    }))
    .sort((a, b) => rank(a) - rank(b));
}
