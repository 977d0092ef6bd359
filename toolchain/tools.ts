import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { openStackServices, qemu } from "./debian";
import type { Tool } from "./tool";
import {
  conda,
  copyLaunchers,
  download,
  goBuild,
  inTurn,
  LAUNCHERS,
  linkAs,
  pip,
  pythonAs,
  type Download,
  type Way,
} from "./ways";

const PULUMI = "3.248.0";
const PROVIDER = "4.34.2";
const KUBERNETES = "1.34.3";
const ETCD = "3.6.5";
export const ANSIBLE = "2.18.19";
const HELM = "4.2.0";
const BRIDGE = "1.1.3";
const TERRAFORM_AWS = "6.46.0";
const TERRAFORM_OPENSTACK = "3.4.0";
const MOTO = "5.2.7";

export const os = process.platform;
export const goArch = process.arch === "x64" ? "amd64" : process.arch;

export function release(repository: string, version: string, file: string, checksums: string, depth: number): Download {
  const base = `https://github.com/${repository}/releases/download/v${version}`;
  return { url: `${base}/${file}`, checksumUrl: `${base}/${checksums}`, depth };
}

function kubernetesProgram(name: string): Download {
  const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/${os}/${goArch}/${name}`;
  return { url, checksumUrl: `${url}.sha256` };
}

/** Go's flags for packages that are slow to compile and hardly run. */
function unoptimized(...roots: string[]): string[] {
  return roots.map((root) => `-gcflags=${root}/...=-dwarf=false -N -l`);
}

function hasProviderPlugin(): boolean {
  const { version } = require("@pulumi/kubernetes/package.json") as { version: string };
  const plugins = join(process.env.PULUMI_HOME || join(homedir(), ".pulumi"), "plugins");
  return existsSync(join(plugins, `resource-kubernetes-v${version}`, "pulumi-resource-kubernetes"));
}

/** The same for each program that is built from Pulumi's packages, so that Go compiles those once. */
const PULUMI_FLAGS = [
  "-tags=osusergo,grpcnotrace",
  ...unoptimized(
    "github.com/aws",
    "github.com/Azure",
    "cloud.google.com",
    "google.golang.org/api",
    "gocloud.dev/secrets",
  ),
  ...unoptimized(
    "github.com/envoyproxy",
    "github.com/cncf",
    "google.golang.org/grpc/internal/xds",
    "github.com/hashicorp/vault",
  ),
  ...unoptimized("github.com/pb33f", "github.com/alecthomas", "go.opentelemetry.io/collector", "github.com/go-git"),
  ...unoptimized(
    "github.com/pulumi/pulumi/pkg/v3/codegen",
    "github.com/pulumi/pulumi/pkg/v3/cmd",
    "github.com/pulumi/esc",
  ),
];

export const PULUMI_TOOL: Tool = {
  name: "pulumi",
  version: PULUMI,
  programs: ["pulumi"],
  companions: LAUNCHERS,
  ways: [
    download(
      release(
        "pulumi/pulumi",
        PULUMI,
        `pulumi-v${PULUMI}-${os}-${process.arch}.tar.gz`,
        `pulumi-${PULUMI}-checksums.txt`,
        1,
      ),
    ),
    // With the launchers beside it, or every run would warn about them.
    inTurn(
      goBuild("pulumi", "pulumi", "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", [
        ...PULUMI_FLAGS,
        `-ldflags=-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${PULUMI}`,
      ]),
      copyLaunchers,
    ),
  ],
  help: "https://www.pulumi.com/docs/install/",
};

const nodePlugins: Tool = {
  name: "pulumi-node-plugins",
  version: "2",
  programs: LAUNCHERS,
  ways: [copyLaunchers],
  help: PULUMI_TOOL.help,
};

const provider: Tool = {
  name: "pulumi-resource-kubernetes",
  version: PROVIDER,
  programs: ["pulumi-resource-kubernetes"],
  isInstalledElsewhere: hasProviderPlugin,
  ways: [
    download(
      release(
        "pulumi/pulumi-kubernetes",
        PROVIDER,
        `pulumi-resource-kubernetes-v${PROVIDER}-${os}-${goArch}.tar.gz`,
        `pulumi-kubernetes_${PROVIDER}_checksums.txt`,
        0,
      ),
    ),
    goBuild("kubernetes-provider", "pulumi-resource-kubernetes", ".", [
      ...unoptimized("github.com/pulumi/pulumi-kubernetes/sdk", "k8s.io/api", "k8s.io/client-go", "k8s.io/apiserver"),
      ...unoptimized(
        "k8s.io/apiextensions-apiserver",
        "helm.sh",
        "sigs.k8s.io/kustomize",
        "github.com/google/cel-go",
        "github.com/go-git",
      ),
    ]),
  ],
  help: `pulumi plugin install resource kubernetes ${PROVIDER}`,
  note: "Plain pulumi will warn that this provider is on PATH, and that a Go build of it is version 4.25. Both are expected.",
};

const etcd: Tool = {
  name: "etcd",
  version: ETCD,
  programs: ["etcd"],
  ways: [
    download(release("etcd-io/etcd", ETCD, `etcd-v${ETCD}-${os}-${goArch}.tar.gz`, "SHA256SUMS", 1)),
    conda("etcd=3"),
  ],
  help: "https://etcd.io/docs/latest/install/",
};

const controlPlane: Tool = {
  name: "kubernetes-server",
  version: KUBERNETES,
  programs: ["kube-apiserver", "kube-controller-manager"],
  ways: [
    download(kubernetesProgram("kube-apiserver"), kubernetesProgram("kube-controller-manager")),
    conda("kubernetes-server=1.34"),
  ],
  help: "https://kubernetes.io/releases/download/",
};

const kubectl: Tool = {
  name: "kubectl",
  version: KUBERNETES,
  programs: ["kubectl"],
  ways: [download(kubernetesProgram("kubectl")), conda("kubernetes-client=1.34")],
  help: controlPlane.help,
};

const ansible: Tool = {
  name: "ansible",
  version: ANSIBLE,
  programs: ["ansible", "ansible-playbook", "ansible-inventory"],
  companions: ["ansible-galaxy", "ansible-config"],
  ways: [pip(`ansible-core==${ANSIBLE}`), conda("ansible-core=2")],
  help: "pipx install ansible-core",
};

const helmUrl = `https://get.helm.sh/helm-v${HELM}-${os}-${goArch}.tar.gz`;
const helm: Tool = {
  name: "helm",
  version: HELM,
  programs: ["helm"],
  ways: [download({ url: helmUrl, checksumUrl: `${helmUrl}.sha256sum`, depth: 1 }), conda("kubernetes-helm=4")],
  help: "https://helm.sh/docs/intro/install/",
};

const bridgePackage = "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic";
const bridge: Tool = {
  name: "pulumi-resource-terraform-provider",
  version: BRIDGE,
  programs: ["pulumi-resource-terraform-provider"],
  ways: [
    download(
      release(
        "pulumi/pulumi-terraform-provider",
        BRIDGE,
        `pulumi-resource-terraform-provider-v${BRIDGE}-${os}-${goArch}.tar.gz`,
        `pulumi-terraform-provider_${BRIDGE}_checksums.txt`,
        0,
      ),
    ),
    goBuild("bridge", "pulumi-resource-terraform-provider", bridgePackage, [
      ...PULUMI_FLAGS,
      `-ldflags=-s -w -X google.golang.org/protobuf/reflect/protoregistry.conflictPolicy=ignore -X ${bridgePackage}/version.version=v${BRIDGE}`,
    ]),
  ],
  help: "https://github.com/pulumi/pulumi-terraform-provider/releases",
};

/** `releases` is the URL of the folder that holds this version's files. */
function terraformProvider(cloud: string, version: string, releases: string, otherwise: Way): Tool {
  const name = `terraform-provider-${cloud}`;
  const prefix = `${releases}/${name}_${version}`;
  const archive = { url: `${prefix}_${os}_${goArch}.zip`, checksumUrl: `${prefix}_SHA256SUMS`, program: name };
  return { name, version, programs: [name], ways: [download(archive), otherwise], help: releases };
}

const terraformAws = terraformProvider(
  "aws",
  TERRAFORM_AWS,
  `https://releases.hashicorp.com/terraform-provider-aws/${TERRAFORM_AWS}`,
  inTurn(
    conda(`terraform-provider-aws=${TERRAFORM_AWS}`),
    linkAs(
      "terraform-provider-aws",
      `plugins/registry.terraform.io/hashicorp/aws/${TERRAFORM_AWS}/${os}_${goArch}/terraform-provider-aws_v${TERRAFORM_AWS}`,
    ),
  ),
);

const openStackRepository = "github.com/terraform-provider-openstack/terraform-provider-openstack";
const terraformOpenStack = terraformProvider(
  "openstack",
  TERRAFORM_OPENSTACK,
  `https://${openStackRepository}/releases/download/v${TERRAFORM_OPENSTACK}`,
  goBuild("bridge", "terraform-provider-openstack", `${openStackRepository}/v3`, PULUMI_FLAGS),
);

const moto: Tool = {
  name: "moto",
  version: MOTO,
  programs: ["moto-python"],
  // The extra `server` would bring what a hundred other services need.
  ways: [inTurn(pip(`moto[s3,ssm]==${MOTO}`, "flask==3.*", "flask-cors==6.*"), pythonAs("moto-python"))],
  help: `a script of that name, which runs a Python that has moto[server] ${MOTO}`,
};

/** Pulumi, and the tools with these names, which a platform lists. */
export function toolsFor(names: string[]): Tool[] {
  const named = (name: string): Tool => {
    const tool = [provider, helm, kubectl, ansible, qemu].find((it) => it.name === name);
    if (!tool) throw new Error(`The toolchain has no tool named ${name}.`);
    return tool;
  };
  return [PULUMI_TOOL, nodePlugins, ...names.map(named)];
}

const core = toolsFor([provider.name]);
const sandbox = [...core, etcd, controlPlane, kubectl, ansible];

/** What `muster toolchain` installs for each of its arguments. */
export const TOOL_SETS = {
  core,
  ci: [...core, ansible],
  nova: [...core, helm],
  qemu: toolsFor([qemu.name, ansible.name]),
  sandbox,
  "sandbox-aws": [...sandbox, bridge, terraformAws, moto],
  "sandbox-openstack": [...sandbox, bridge, terraformOpenStack, openStackServices],
};
