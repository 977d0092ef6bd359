/** An image for each platform that has one, by the platform's name. */
export type ImagesByPlatform = Record<string, string>;
export type Catalog = Record<string, ImagesByPlatform>;

const DISKS = "quay.io/containerdisks";
/** The AWS accounts that publish each distribution's images. Fedora and CentOS share one. */
const OWNERS = {
  almalinux: "764336703387",
  debian: "136693071363",
  fedora: "125523088429",
  rocky: "792107900819",
  ubuntu: "099720109477",
};
const AMAZON_LINUX = "ssm:/aws/service/ami-amazon-linux-latest";
const FEDORA_GALLERY = "/CommunityGalleries/Fedora-5e266ba4-2250-406d-adad-5d73860d958f";

function glance(distribution: string, version: string): string {
  return `os_distro=${distribution},os_version=${version}`;
}

function ubuntu(version: string, awsName: string, azureOffer: string): ImagesByPlatform {
  return {
    kubevirt: `${DISKS}/ubuntu:${version}`,
    openstack: glance("ubuntu", version),
    aws: `${OWNERS.ubuntu}/ubuntu/images/${awsName}-${version}-amd64-server-*`,
    azure: `Canonical:${azureOffer}:latest`,
  };
}

function debian(version: string): ImagesByPlatform {
  return {
    kubevirt: `${DISKS}/debian:${version}`,
    openstack: glance("debian", version),
    aws: `${OWNERS.debian}/debian-${version}-amd64-*`,
    azure: `Debian:debian-${version}:${version}-gen2:latest`,
  };
}

function fedora(version: string): ImagesByPlatform {
  return {
    kubevirt: `${DISKS}/fedora:${version}`,
    openstack: glance("fedora", version),
    // A release's name goes on with a date. That of a test build goes on with a word.
    aws: `${OWNERS.fedora}/Fedora-Cloud-Base-AmazonEC2.x86_64-${version}-2*`,
    azure: `${FEDORA_GALLERY}/Images/Fedora-Cloud-${version}-x64/Versions/latest`,
  };
}

function almaLinux(version: string): ImagesByPlatform {
  return {
    kubevirt: `${DISKS}/almalinux:${version}`,
    openstack: glance("almalinux", version),
    aws: `${OWNERS.almalinux}/AlmaLinux OS ${version}.* x86_64`,
    azure: `almalinux:almalinux-x86_64:${version}-gen2:latest`,
  };
}

/** The project publishes no image on Azure. */
function centOsStream(version: string): ImagesByPlatform {
  return {
    kubevirt: `${DISKS}/centos-stream:${version}`,
    openstack: glance("centos", version),
    aws: `${OWNERS.fedora}/CentOS Stream ${version} x86_64 *`,
  };
}

/** KubeVirt publishes no containerDisk of it, and its image on Azure needs a purchase plan. */
function rocky(version: string): ImagesByPlatform {
  return {
    openstack: glance("rocky", version),
    aws: `${OWNERS.rocky}/Rocky-${version}-EC2-Base-${version}.*.x86_64`,
  };
}

/** What `os` can name. A change to an entry replaces users' running VMs, so entries and platforms are only added. */
export const CATALOG: Catalog = {
  "ubuntu-22.04": ubuntu("22.04", "hvm-ssd/ubuntu-jammy", "0001-com-ubuntu-server-jammy:22_04-lts-gen2"),
  "ubuntu-24.04": ubuntu("24.04", "hvm-ssd-gp3/ubuntu-noble", "ubuntu-24_04-lts:server"),
  "debian-12": debian("12"),
  "debian-13": debian("13"),
  "fedora-42": fedora("42"),
  "fedora-43": fedora("43"),
  "almalinux-9": almaLinux("9"),
  "almalinux-10": almaLinux("10"),
  "centos-stream-9": centOsStream("9"),
  "centos-stream-10": centOsStream("10"),
  "rocky-9": rocky("9"),
  "rocky-10": rocky("10"),
  "amazon-linux-2": { aws: `${AMAZON_LINUX}/amzn2-ami-hvm-x86_64-gp2` },
  "amazon-linux-2023": { aws: `${AMAZON_LINUX}/al2023-ami-kernel-default-x86_64` },
};

/** The platforms that an image map may name. */
export const IMAGE_PLATFORMS = ["kubevirt", "qemu", "openstack", "aws", "azure"];

/** Whether a platform's images are containerDisks. */
export function bootsContainerDisks(platform: string): boolean {
  return platform === "kubevirt" || platform === "qemu";
}

/** The key of a map that has a platform's image. Without one of its own, qemu boots KubeVirt's. */
export function keyFor(images: ImagesByPlatform, platform: string): string | undefined {
  return [platform, ...(bootsContainerDisks(platform) ? ["kubevirt"] : [])].find((key) => Object.hasOwn(images, key));
}
