import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Contents } from "../e2e/support/contents";
import { ROOT } from "../support/files";

export type KindName = "throwaway" | "lasting" | "install" | "kubevirt" | "azure" | "azurestack" | "nova";

export interface Kind {
  /** How many of a hundred sequences have it. The slow kinds have few. */
  share: number;
  family: "fleet" | "cluster" | "nova";
  /** The sandbox that it runs in. `bare` has no KubeVirt, and takes one sequence at a time. */
  sandbox: "main" | "bare";
  cloud?: "public" | "stamp";
  /** About how many writes an `up` and a `down` send. A kill or a fault picks one of them. */
  writes: { up: number; down: number };
  /** The spec without its name and namespace. The files that it names are in `files`, so that it can move. */
  spec(count: number, files: string): object;
  /** A file in `files` that `up` needs, and `down` must not. */
  keyFile: string;
  /** Whether the object with this key holds data that is meant to last. */
  isDisk(key: string, all: Contents): boolean;
}

const example = (file: string) => join(ROOT, "examples", file);
const isVmOrVolume = (key: string) => /\/(virtualmachines|datavolumes)\//.test(key);

function fleet(machine: object, rest: object = {}) {
  return {
    family: "fleet" as const,
    keyFile: "key",
    spec: (count: number, files: string) => ({
      kind: "fleet",
      ssh: { privateKeyFile: join(files, "key") },
      machines: { db: { image: "registry.example.com/debian:12", count, ...machine } },
      ...rest,
    }),
  };
}

function cluster(file: string, rest: object = {}) {
  return {
    family: "cluster" as const,
    sandbox: "main" as const,
    keyFile: "assets/master.ign",
    spec: (count: number, files: string) => ({
      ...parse(readFileSync(example(file), "utf8")),
      assets: join(files, "assets"),
      controlPlane: { count },
      ...rest,
    }),
  };
}

const inAzure = { writes: { up: 24, down: 3 }, isDisk: (key: string) => /\/disks\/.*-master-/.test(key) };

export const KINDS: Record<KindName, Kind> = {
  throwaway: { ...fleet({}), share: 38, sandbox: "main", writes: { up: 2, down: 2 }, isDisk: () => false },
  lasting: {
    ...fleet({ virtualMachine: { rootDisk: { size: "10Gi" } } }),
    share: 38,
    sandbox: "main",
    writes: { up: 2, down: 2 },
    isDisk: isVmOrVolume,
  },
  install: {
    ...fleet({}, { install: { kubevirt: { manifestFile: example("install/sandbox-operator.yaml") } } }),
    share: 4,
    sandbox: "bare",
    writes: { up: 7, down: 6 },
    isDisk: (key) => key.includes("/kubevirts/"),
  },
  kubevirt: { ...cluster("kubevirt-cluster.yaml"), share: 8, writes: { up: 8, down: 8 }, isDisk: isVmOrVolume },
  azure: { ...cluster("azure.yaml"), ...inAzure, share: 3, cloud: "public" },
  azurestack: { ...cluster("azurestack.yaml"), ...inAzure, share: 3, cloud: "stamp" },
  nova: {
    share: 6,
    family: "nova",
    sandbox: "bare",
    writes: { up: 12, down: 8 },
    keyFile: "key.pem",
    // It has no flavors, and so needs no OpenStack.
    spec: (count, files) => ({
      kind: "nova",
      chart: example("nova/chart"),
      domain: "example.org",
      ssh: { privateKeyFile: join(files, "key.pem") },
      values: { pod: { replicas: { osapi: count } } },
    }),
    // An install that never finished has served nobody, and may be begun again.
    isDisk: (key, all) =>
      key.endsWith("/deployments/nova-api-osapi") &&
      Object.values(all).some(({ metadata }) => /^(deployed|superseded)$/.test(metadata.labels?.status)),
  },
};
