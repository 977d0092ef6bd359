export type Cloud = "aws" | "openstack";

/** The resources that the sandbox serves: each one's module and class in the typed package, and its name in Terraform. */
const RESOURCES: Record<Cloud, Record<string, string>> = {
  aws: {
    "ebs.Volume": "ebs_volume",
    "ec2.AmiCopy": "ami_copy",
    "ec2.Eip": "eip",
    "ec2.EipAssociation": "eip_association",
    "ec2.Instance": "instance",
    "ec2.InternetGateway": "internet_gateway",
    "ec2.KeyPair": "key_pair",
    "ec2.NatGateway": "nat_gateway",
    "ec2.NetworkInterface": "network_interface",
    "ec2.Route": "route",
    "ec2.RouteTable": "route_table",
    "ec2.RouteTableAssociation": "route_table_association",
    "ec2.SecurityGroup": "security_group",
    "ec2.SecurityGroupRule": "security_group_rule",
    "ec2.Subnet": "subnet",
    "ec2.Tag": "ec2_tag",
    "ec2.Vpc": "vpc",
    "ec2.VpcDhcpOptions": "vpc_dhcp_options",
    "ec2.VpcDhcpOptionsAssociation": "vpc_dhcp_options_association",
    "ec2.VpcEndpoint": "vpc_endpoint",
    "iam.InstanceProfile": "iam_instance_profile",
    "iam.Role": "iam_role",
    "iam.RolePolicy": "iam_role_policy",
    "lb.Listener": "lb_listener",
    "lb.LoadBalancer": "lb",
    "lb.TargetGroup": "lb_target_group",
    "lb.TargetGroupAttachment": "lb_target_group_attachment",
    "route53.Zone": "route53_zone",
    "s3.Bucket": "s3_bucket",
    "s3.BucketObjectv2": "s3_object",
    "s3.BucketPolicy": "s3_bucket_policy",
    "s3.BucketPublicAccessBlock": "s3_bucket_public_access_block",
    "s3.BucketServerSideEncryptionConfiguration": "s3_bucket_server_side_encryption_configuration",
    "vpc.SecurityGroupEgressRule": "vpc_security_group_egress_rule",
    "vpc.SecurityGroupIngressRule": "vpc_security_group_ingress_rule",
  },
  openstack: {
    "compute.Instance": "compute_instance_v2",
    "compute.Keypair": "compute_keypair_v2",
    "compute.ServerGroup": "compute_servergroup_v2",
    "networking.FloatingIp": "networking_floatingip_v2",
    "networking.FloatingIpAssociate": "networking_floatingip_associate_v2",
    "networking.Network": "networking_network_v2",
    "networking.Port": "networking_port_v2",
    "networking.Router": "networking_router_v2",
    "networking.RouterInterface": "networking_router_interface_v2",
    "networking.SecGroup": "networking_secgroup_v2",
    "networking.SecGroupRule": "networking_secgroup_rule_v2",
    "networking.Subnet": "networking_subnet_v2",
  },
};

export function terraformNames(cloud: Cloud): string[] {
  return Object.values(RESOURCES[cloud]).map((name) => `${cloud}_${name}`);
}

/** The bridge's token for a typed package's: `aws:index/lb:Lb` for `aws:lb/loadBalancer:LoadBalancer`. */
export function bridgedToken(cloud: Cloud, token: string): string {
  const name = RESOURCES[cloud][token.replace(/^\w+:(\w+)\/\w+:/, "$1.")];
  if (!name)
    throw new Error(`The sandbox does not serve ${token}. Those that it does are in sandbox/bridge/tokens.ts.`);
  const camel = name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return `${cloud}:index/${camel}:${camel[0]!.toUpperCase()}${camel.slice(1)}`;
}
