import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { mergePatch } from "../../lib/merge";

/** Older is as release 4.15 names things, and newer as 4.19 and later do. */
export type Naming = "older" | "newer";

export interface InstallNames {
  infraId: string;
  clusterName: string;
  naming: Naming;
}

/** What the installer writes for one platform. The builder adds all that is the same on each. */
export interface Install {
  /** A merge patch for the install-config. It must give `platform`. */
  installConfig: object;
  /** Further keys of metadata.json. */
  metadata?: object;
  /** The `providerSpec.value` of each control-plane Machine. */
  masters?: any[];
  workerSets?: { name: string; replicas?: number; providerSpec: any }[];
  controlPlaneSet?: { providerSpec: any; failureDomains?: object };
  /** `status.platformStatus` of the Infrastructure. */
  platformStatus?: object;
  /** Further keys of the DNS manifest's `spec`. */
  dns?: object;
  /** Further files under /opt/openshift/, or others in the place of these. */
  files?: Record<string, string | object>;
}

const BASE_DOMAIN = "example.com";
const MACHINE_API = "machine.openshift.io/v1beta1";

export const infraIdOf = (clusterName: string) => `${clusterName}-b4d9q`;

/** The files that the installer puts under /opt/openshift/, by their path there. */
export function installFiles(clusterName: string, infraId: string, install: Install, secret: string) {
  const { masters = [], workerSets = [], controlPlaneSet, platformStatus = { type: "None" } } = install;
  const domain = `${clusterName}.${BASE_DOMAIN}`;
  const pool = (name: string, replicas: number) => ({
    architecture: "amd64",
    hyperthreading: "Enabled",
    name,
    platform: {},
    replicas,
  });
  const installConfig = mergePatch(
    {
      additionalTrustBundlePolicy: "Proxyonly",
      apiVersion: "v1",
      baseDomain: BASE_DOMAIN,
      compute: [pool("worker", 3)],
      controlPlane: pool("master", masters.length || 3),
      metadata: { creationTimestamp: null, name: clusterName },
      networking: {
        clusterNetwork: [{ cidr: "10.128.0.0/14", hostPrefix: 23 }],
        machineNetwork: [{ cidr: "10.0.0.0/16" }],
        networkType: "OVNKubernetes",
        serviceNetwork: ["172.30.0.0/16"],
      },
      publish: "External",
      pullSecret: "",
    },
    install.installConfig,
  );
  const labels = (role: string) => ({
    "machine.openshift.io/cluster-api-cluster": infraId,
    "machine.openshift.io/cluster-api-machine-role": role,
    "machine.openshift.io/cluster-api-machine-type": role,
  });
  const metadata = (name: string, role: string) => ({ labels: labels(role), name, namespace: "openshift-machine-api" });
  const machineSpec = (value: object) => ({ lifecycleHooks: {}, metadata: {}, providerSpec: { value } });
  const config = (kind: string, rest: object) => ({
    apiVersion: "config.openshift.io/v1",
    kind,
    metadata: { creationTimestamp: null, name: "cluster" },
    ...rest,
  });

  const files: Record<string, string | object> = {
    "manifests/cluster-config.yaml": {
      apiVersion: "v1",
      data: { "install-config": asYaml(installConfig) },
      kind: "ConfigMap",
      metadata: { creationTimestamp: null, name: "cluster-config-v1", namespace: "kube-system" },
    },
    "manifests/cluster-dns-02-config.yml": config("DNS", { spec: { baseDomain: domain, ...install.dns }, status: {} }),
    "manifests/cluster-infrastructure-02-config.yml": config("Infrastructure", {
      status: {
        apiServerInternalURI: `https://api-int.${domain}:6443`,
        apiServerURL: `https://api.${domain}:6443`,
        infrastructureName: infraId,
        platformStatus,
      },
    }),
    "manifests/openshift-config-secret-pull-secret.yaml": {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "pull-secret", namespace: "openshift-config" },
      stringData: { ".dockerconfigjson": JSON.stringify({ auths: { "registry.example.com": { auth: secret } } }) },
    },
  };
  masters.forEach((value, i) => {
    files[`openshift/99_openshift-cluster-api_master-machines-${i}.yaml`] = {
      apiVersion: MACHINE_API,
      kind: "Machine",
      metadata: metadata(`${infraId}-master-${i}`, "master"),
      spec: machineSpec(value),
      status: {},
    };
  });
  workerSets.forEach(({ name, replicas = 1, providerSpec }, i) => {
    const matchLabels = { "machine.openshift.io/cluster-api-machineset": name };
    files[`openshift/99_openshift-cluster-api_worker-machineset-${i}.yaml`] = {
      apiVersion: MACHINE_API,
      kind: "MachineSet",
      metadata: metadata(name, "worker"),
      spec: {
        replicas,
        selector: { matchLabels },
        template: { metadata: { labels: { ...labels("worker"), ...matchLabels } }, spec: machineSpec(providerSpec) },
      },
    };
  });
  if (controlPlaneSet) {
    const { providerSpec, failureDomains } = controlPlaneSet;
    files["openshift/99_openshift-machine-api_master-control-plane-machine-set.yaml"] = {
      apiVersion: "machine.openshift.io/v1",
      kind: "ControlPlaneMachineSet",
      metadata: metadata("cluster", "master"),
      spec: {
        replicas: masters.length,
        selector: { matchLabels: labels("master") },
        state: "Active",
        template: {
          machineType: "machines_v1beta1_machine_openshift_io",
          machines_v1beta1_machine_openshift_io: {
            failureDomains,
            metadata: { labels: labels("master") },
            spec: machineSpec(providerSpec),
          },
        },
      },
    };
  }
  return Object.fromEntries(
    Object.entries({ ...files, ...install.files }).map(([path, content]) => [
      `/opt/openshift/${path}`,
      typeof content === "string" ? content : asYaml(content),
    ]),
  );
}

const asYaml = (value: unknown) => stringify(value, { aliasDuplicateObjects: false, indentSeq: false, lineWidth: 0 });

/** A file as the installer writes it into an Ignition config. */
const embedded = ([path, text]: [string, string]) => ({
  overwrite: true,
  path,
  user: { name: "root" },
  contents: { source: `data:text/plain;charset=utf-8;base64,${Buffer.from(text).toString("base64")}` },
  mode: 0o644,
});

/**
 * Writes what `openshift-install create ignition-configs` would, at its real size, with secrets to search for. Without
 * `install`, bootstrap.ign holds no manifests.
 */
export function writeAssets(folder: string, clusterName: string, metadata: object = {}, install?: Install) {
  const infraId = infraIdOf(clusterName);
  const secrets = Array.from({ length: 3 }, () => randomBytes(24).toString("hex"));
  const [bootstrapSecret, masterSecret, workerSecret] = secrets as [string, string, string];
  const file = (path: string, text: string) => ({ path, contents: { source: `data:,${text}` } });
  const { sshKey } = (install?.installConfig ?? {}) as { sshKey?: string };
  const files = {
    bootstrap: [
      file("/root/pull-secret", bootstrapSecret),
      file("/opt/manifests", "x".repeat(300_000)),
      ...Object.entries(install ? installFiles(clusterName, infraId, install, bootstrapSecret) : {}).map(embedded),
    ],
    master: [file("/etc/token", masterSecret)],
    worker: [file("/etc/token", workerSecret)],
  };
  const texts = ignitionTexts(clusterName, files, sshKey);
  mkdirSync(join(folder, "auth"), { recursive: true });
  writeFolder(folder, { clusterName, infraID: infraId, ...install?.metadata, ...metadata }, texts);
  const { bootstrap: bootstrapIgnition, master: masterIgnition, worker: workerIgnition } = texts;
  return { clusterName, infraId, bootstrapIgnition, masterIgnition, workerIgnition, secrets, install };
}

export type Assets = ReturnType<typeof writeAssets>;

/** The files of a folder in examples/, by name. They are small, and the same each time. */
export function exampleAssets(installFor: (names: InstallNames) => Install): Record<string, string> {
  const [clusterName, infraId] = ["demo", "demo-x7k2p"];
  const install = installFor({ clusterName, infraId, naming: "newer" });
  const bootstrap = Object.entries(installFiles(clusterName, infraId, install, "")).map(embedded);
  const metadata = { clusterName, clusterID: "00000000-0000-4000-8000-000000000000", infraID: infraId };
  return folderFiles({ ...metadata, ...install.metadata }, ignitionTexts(clusterName, { bootstrap }));
}

type Role = "bootstrap" | "master" | "worker";

function ignitionTexts(
  clusterName: string,
  files: Partial<Record<Role, object[]>>,
  sshKey?: string,
): Record<Role, string> {
  const text = (role: Role) => {
    const merge = [{ source: `https://api-int.${clusterName}.${BASE_DOMAIN}:22623/config/${role}` }];
    const ignition = { version: "3.2.0", ...(role !== "bootstrap" && { config: { merge } }) };
    const passwd =
      sshKey && role === "bootstrap" ? { users: [{ name: "core", sshAuthorizedKeys: [sshKey] }] } : undefined;
    return JSON.stringify({ ignition, passwd, storage: files[role] && { files: files[role] } });
  };
  return { bootstrap: text("bootstrap"), master: text("master"), worker: text("worker") };
}

function folderFiles(metadata: object, texts: Record<Role, string>): Record<string, string> {
  const configs = Object.entries(texts).map(([role, text]) => [`${role}.ign`, text]);
  return { "metadata.json": `${JSON.stringify(metadata, null, 2)}\n`, ...Object.fromEntries(configs) };
}

function writeFolder(folder: string, metadata: object, texts: Record<Role, string>) {
  for (const [name, text] of Object.entries(folderFiles(metadata, texts))) writeFileSync(join(folder, name), text);
}
