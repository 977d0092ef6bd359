import type { AwsConnection } from "../../../../../components/platforms/aws/connection/connection";
import { REGION } from "../../../../support/aws-assets";

const TRUST = {
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
};

/** A user's own VPC, with a private and a public subnet in one zone, a private zone, a role and a profile. */
export async function usersNetwork({ ec2, iam, route53 }: AwsConnection, clusterName: string) {
  const zone = `${REGION}a`;
  const VpcId = (await ec2.createVpc({ CidrBlock: "127.20.0.0/16" })).Vpc!.VpcId!;
  const subnet = async (CidrBlock: string) =>
    (await ec2.createSubnet({ VpcId, CidrBlock, AvailabilityZone: zone })).Subnet!.SubnetId!;
  const [inner, outer] = [await subnet("127.20.0.0/24"), await subnet("127.20.1.0/24")];
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway!;
  await ec2.attachInternetGateway({ InternetGatewayId, VpcId });
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable!;
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0", GatewayId: InternetGatewayId });
  await ec2.associateRouteTable({ RouteTableId, SubnetId: outer });
  const { HostedZone } = await route53.createHostedZone({
    Name: `${clusterName}.example.com`,
    CallerReference: VpcId,
    VPC: { VPCId: VpcId, VPCRegion: REGION },
    HostedZoneConfig: { PrivateZone: true },
  });
  const [role, profile] = [`nodes-of-${VpcId}`, `masters-of-${VpcId}`];
  await iam.createRole({ RoleName: role, AssumeRolePolicyDocument: JSON.stringify(TRUST) });
  await iam.createInstanceProfile({ InstanceProfileName: profile });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: profile, RoleName: role });
  return { vpcId: VpcId, zone, inner, outer, privateZone: HostedZone!.Id!.split("/").at(-1)!, role, profile };
}
