import type { Image as Ami } from "@aws-sdk/client-ec2";
import { badInput } from "../../../../lib/errors";
import { quote } from "../../../../lib/faults";
import type { Image, MachineRequest } from "../../../fleet/cloud/adapter";
import { CATALOG } from "../../../fleet/os";
import type { AwsConnection } from "../connection/connection";
import { hasCode, unlessMissing } from "../connection/errors";
import { allPages } from "../connection/pages";
import type { AwsMachineSettings } from "./schema";
import { familyOf, runs, typesOf, type Architecture } from "./sizes";

type Request = MachineRequest<AwsMachineSettings>;
type Reference = { id: string } | { parameter: string } | { owner: string; pattern: string };

export const IMAGE_FORMS =
  "ami-0123456789abcdef0, ssm:/a/parameter, or OWNER/name-pattern* with the owner's account id";

const AMI_ID = /^ami-[\da-f]+$/;

/** A name always needs its owner, since anyone can publish an image under any name. */
export function parseImage(image: string): Reference | undefined {
  if (AMI_ID.test(image)) return { id: image };
  const [, parameter] = /^ssm:(\S+)$/.exec(image) ?? [];
  if (parameter) return { parameter };
  const [, owner, pattern] = /^(\d{12}|self|amazon|aws-marketplace)\/(.+)$/.exec(image) ?? [];
  return owner && pattern ? { owner, pattern } : undefined;
}

export async function findImage(aws: AwsConnection, request: Request): Promise<Image | undefined> {
  const wanted = await wantedArchitecture(aws, request);
  const found = await candidates(aws, parseImage(wanted === "arm64" ? forArm(request.image) : request.image)!);
  const fitting = found.filter(({ Architecture }) => Architecture === (wanted ?? "x86_64"));
  const ami = (fitting.length > 0 ? fitting : found).sort((a, b) => b.CreationDate!.localeCompare(a.CreationDate!))[0];
  if (!ami) return undefined;

  const { ImageId: id, Architecture: architecture, RootDeviceName, BlockDeviceMappings } = ami;
  const subject = `its image ${quote(request.image)}`;
  if (architecture !== "x86_64" && architecture !== "arm64")
    throw badInput(`${subject} is for ${architecture}; name one for x86_64 or arm64`);
  if (wanted && architecture !== wanted) {
    const key = request.settings.arch ? "aws.arch" : "aws.size";
    throw badInput(`${subject} is for ${architecture}, and ${key} asks for ${wanted}; change one of them`);
  }
  const rootGiB = BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === RootDeviceName)?.Ebs?.VolumeSize;
  if (!rootGiB) throw badInput(`${subject} has no EBS volume as its root; name one that has`);
  if (request.rootDiskGiB !== undefined && request.rootDiskGiB < rootGiB)
    throw badInput(`${subject} needs ${rootGiB}Gi, and aws.rootDisk is ${request.rootDiskGiB}Gi; raise it`);
  return { id: id!, details: { architecture, rootGiB } };
}

async function wantedArchitecture(aws: AwsConnection, { settings, size }: Request): Promise<Architecture | undefined> {
  if (settings.arch) return settings.arch === "amd64" ? "x86_64" : "arm64";
  const [type] = size ? await typesOf(aws, [familyOf(size)]) : [];
  return type && (runs(type, "arm64") ? "arm64" : "x86_64");
}

/** Each distribution of the catalog publishes its Arm images under the same name but for this word. */
function forArm(image: string): string {
  const isFromCatalog = Object.values(CATALOG).some(({ aws }) => aws === image);
  return isFromCatalog ? image.replace("amd64", "arm64").replace("x86_64", "aarch64") : image;
}

async function candidates(aws: AwsConnection, reference: Reference): Promise<Ami[]> {
  if ("parameter" in reference) {
    const answer = await unlessMissing(aws.ssm.getParameter({ Name: reference.parameter }));
    if (!answer) return [];
    const id = answer.Parameter?.Value ?? "";
    // The value is not shown, since a wrong parameter may hold a secret.
    if (!AMI_ID.test(id))
      throw badInput(`the parameter ${reference.parameter} does not hold an image's id; check its name`);
    return candidates(aws, { id });
  }
  const request =
    "id" in reference
      ? { ImageIds: [reference.id] }
      : { Owners: [reference.owner], Filters: [{ Name: "name", Values: [reference.pattern] }] };
  const images = await allPages(
    (NextToken) => aws.ec2.describeImages({ ...request, NextToken }),
    (page) => page.Images,
  ).catch((error: unknown) => {
    if (hasCode(error, /^InvalidAMIID\./)) return [];
    throw error;
  });
  return images.filter(({ State }) => State === "available");
}
