import type { Install, InstallNames } from "./assets";

/** What the sandbox's AWS has in us-east-1. */
export const REGION = "us-east-1";
export const RHCOS = "ami-1b4007a1f4867a5b2";
export const BASE_ZONE = "Z0SANDBOXEXAMPLECOM";

export interface AwsChoices {
  zones?: string[];
  /** The VPC's range. One in 127.0.0.0/8 keeps the inventory's addresses on loopback. */
  cidr?: string;
  /** Null for a region with no image of its own, into which the installer copies one. */
  image?: string | null;
  /** The user's private subnet in each zone, and further ones. */
  subnets?: { nodes: Record<string, string>; others?: string[] };
  isPrivate?: boolean;
  /** Further keys of the install-config's `platform.aws`. */
  platform?: object;
  /** Further keys of each control-plane Machine's providerSpec. */
  master?: object;
}

/** What the installer writes for AWS: before it moved to Cluster API, and since. */
export function awsInstall({ infraId, clusterName, naming }: InstallNames, choices: AwsChoices = {}): Install {
  const { zones = ["a", "b", "c"].map((letter) => REGION + letter), cidr = "127.20.0.0/16" } = choices;
  const { image = RHCOS, subnets, isPrivate } = choices;
  const isNewer = naming === "newer";
  const named = (name: string) => ({ filters: [{ name: "tag:Name", values: [`${infraId}-${name}`] }] });
  const subnetIn = (zone: string) =>
    subnets ? { id: subnets.nodes[zone] } : named(`${isNewer ? "subnet-" : ""}private-${zone}`);
  const groupsOf = (role: string) =>
    isNewer ? ["node", "lb", ...(role === "master" ? ["controlplane"] : [])] : [`${role}-sg`];
  const owned = `kubernetes.io/cluster/${infraId}`;

  const machine = (role: string, zone?: string) => ({
    ami: image ? { id: image } : named(`ami-${REGION}`),
    apiVersion: "machine.openshift.io/v1beta1",
    blockDevices: [{ ebs: { encrypted: true, iops: 0, kmsKey: { arn: "" }, volumeSize: 120, volumeType: "gp3" } }],
    ...(isNewer && { capacityReservationId: "" }),
    credentialsSecret: { name: "aws-cloud-credentials" },
    deviceIndex: 0,
    iamInstanceProfile: { id: `${infraId}-${role}-profile` },
    instanceType: role === "master" ? "m6i.xlarge" : "m6i.large",
    kind: "AWSMachineProviderConfig",
    metadata: { creationTimestamp: null },
    metadataServiceOptions: {},
    placement: { ...(zone && { availabilityZone: zone }), region: REGION },
    securityGroups: groupsOf(role).map(named),
    subnet: zone ? subnetIn(zone) : {},
    tags: [
      { name: owned, value: "owned" },
      { name: "cost-centre", value: "42" },
    ],
    userDataSecret: { name: `${role}-user-data` },
  });
  const loadBalancers = ["int", ...(isPrivate ? [] : ["ext"])].map((it) => ({
    name: `${infraId}-${it}`,
    type: "network",
  }));
  const master = (zone?: string) => ({ ...machine("master", zone), loadBalancers, ...choices.master });
  const ids = subnets && [...Object.values(subnets.nodes), ...(subnets.others ?? [])];
  const inVpc = ids && (isNewer ? { vpc: { subnets: ids.map((id) => ({ id })) } } : { subnets: ids });
  const clusterApiTag = { [`sigs.k8s.io/cluster-api-provider-aws/cluster/${infraId}`]: "owned" };

  return {
    installConfig: {
      networking: { machineNetwork: [{ cidr }] },
      platform: { aws: { region: REGION, userTags: { "cost-centre": "42" }, ...inVpc, ...choices.platform } },
      publish: isPrivate ? "Internal" : "External",
    },
    metadata: {
      aws: {
        region: REGION,
        identifier: [{ [owned]: "owned" }, ...(isNewer ? [clusterApiTag] : [])],
        clusterDomain: `${clusterName}.example.com`,
      },
    },
    masters: [0, 1, 2].map((i) => master(zones[i % zones.length])),
    workerSets: zones.map((zone) => ({ name: `${infraId}-worker-${zone}`, providerSpec: machine("worker", zone) })),
    controlPlaneSet: {
      providerSpec: master(),
      failureDomains: {
        platform: "AWS",
        aws: zones.map((zone) => ({
          placement: { availabilityZone: zone },
          subnet: { ...subnetIn(zone), type: subnets ? "ID" : "Filters" },
        })),
      },
    },
    platformStatus: { type: "AWS", aws: { region: REGION } },
    dns: {
      privateZone: { tags: { Name: `${infraId}-int`, [owned]: "owned" } },
      ...(!isPrivate && { publicZone: { id: BASE_ZONE } }),
    },
  };
}
