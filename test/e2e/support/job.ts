import { randomBytes } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { findOnPath } from "../../../lib/files";
import { collectionPath } from "../../../lib/kube/objects";
import { shellQuote } from "../../../lib/process";
import { createJobNamespace, createJobPod } from "../../../sandbox/ci-job";
import { ControlPlane } from "../../../sandbox/control-plane";
import { PLAY_ANNOTATION, scriptVms } from "../../../sandbox/kubevirt/script";
import type { Sandbox, SandboxOptions } from "../../../sandbox/sandbox";
import { ROOT, scratchFolder } from "../../support/files";
import { eventually, launch, ok } from "../../support/program";
import { SHARED_SANDBOX, toolEnv } from "./environment";

export const IMAGE = "quay.io/containerdisks/ubuntu:24.04";
export const MUSTER = [process.execPath, join(ROOT, "bin", "muster.js")];

export { toolEnv };

interface JobOptions {
  /** Default: a new one. */
  namespace?: string;
  /** Whether it has an owner pod. Default: true. */
  pod?: boolean;
  /** Whether it also has the extended Role. */
  extended?: boolean;
  /** The steps that the VMs of these hosts play. */
  scripts?: Record<string, string>;
  env?: Record<string, string | undefined>;
  folderPrefix?: string;
}

/**
 * Makes jobs in the sandbox that the test files share. Each runs under the shipped Role, in a namespace and a folder of
 * its own.
 */
export function useSandbox() {
  const env = JSON.parse(process.env[SHARED_SANDBOX]!);
  for (const name in env) env[name] ??= undefined;
  const sandbox = { env, controlPlane: new ControlPlane(dirname(env.KUBECONFIG), {}) } as Sandbox;
  const prefix = `job-${randomBytes(3).toString("hex")}`;
  let count = 0;
  return (options: JobOptions = {}) => createJob(sandbox, `${prefix}-${++count}`, options);
}

/** The same in a sandbox of the calling file's own, for what changes the whole cluster or needs a cloud. */
export function useOwnSandbox(extra: Partial<SandboxOptions> = {}) {
  const { startSandbox }: typeof import("../../../sandbox/sandbox") = require("../../../sandbox/sandbox");
  let sandbox: Sandbox;
  let count = 0;
  beforeAll(async () => {
    sandbox = await startSandbox({ env: toolEnv(scratchFolder()), ...extra });
  });
  afterAll(() => sandbox?.stop());

  return (options: JobOptions = {}) => createJob(sandbox, `job-${++count}`, options);
}

/** `id` names its pod, and its namespace unless one is given. */
export async function createJob(sandbox: Sandbox, id: string, options: JobOptions = {}) {
  const { namespace = id, pod = true } = options;
  const admin = sandbox.controlPlane.client("admin");
  if (!options.namespace) await createJobNamespace(admin, namespace, options.extended ? undefined : ["role.yaml"]);
  if (options.scripts) await scriptVms(admin, namespace, options.scripts);
  const folder = scratchFolder(options.folderPrefix);
  const env = {
    ...toolEnv(folder),
    ...sandbox.env,
    KUBECONFIG: sandbox.controlPlane.kubeconfig("job"),
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: undefined,
    // ssh's control sockets need a short path.
    ANSIBLE_SSH_CONTROL_PATH_DIR: scratchFolder("cp-"),
    POD_NAMESPACE: namespace,
    ...(pod && (await createJobPod(admin, namespace, id))),
    ...options.env,
  };
  return new Job(sandbox, namespace, folder, env);
}

export class Job {
  readonly admin;

  constructor(
    readonly sandbox: Sandbox,
    readonly namespace: string,
    readonly folder: string,
    readonly env: Record<string, string | undefined>,
  ) {
    this.admin = sandbox.controlPlane.client("admin");
  }

  start = (...command: string[]) => launch(command, { cwd: this.folder, env: this.env });
  run = (...command: string[]) => this.start(...command).result;
  muster = (...args: string[]) => this.run(...MUSTER, ...args);
  up = (...args: string[]) => this.muster("up", "fleet.yaml", ...args);

  path = (file: string) => join(this.folder, file);
  has = (file: string) => existsSync(this.path(file));
  read = (file: string) => readFileSync(this.path(file), "utf8");
  inventory = () => JSON.parse(this.read(".muster/out/inventory.json"));

  write(file: string, content: string | object) {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), typeof content === "string" ? content : stringify(content), { mode: 0o600 });
  }

  /** Writes fleet.yaml. */
  fleet(machines: object, rest: object = {}) {
    this.write("fleet.yaml", { kind: "fleet", defaults: { image: IMAGE }, machines, ...rest });
    return this;
  }

  /** Each host's address in the written inventory. */
  addresses(): Record<string, string> {
    return Object.fromEntries(
      Object.entries<any>(this.inventory().all.hosts).map(([host, vars]) => [host, vars.ansible_host]),
    );
  }

  ssh = (host: string, command = "hostname") =>
    this.run("ssh", "-F", ".muster/out/ssh/config", "-o", "BatchMode=yes", host, command);
  ansible = (...args: string[]) => this.run("ansible", "-i", ".muster/out/inventory.json", ...args);

  /** Makes the folder a copy of this project. */
  copyCheckout() {
    const files = [
      "Pulumi.yaml",
      "package.json",
      "tsconfig.pulumi.json",
      "index.ts",
      "components",
      "lib",
      "stacks",
      "toolchain/clone-plugins",
    ];
    for (const file of files) cpSync(join(ROOT, file), this.path(file), { recursive: true });
    for (const file of ["node_modules", "dist"]) symlinkSync(join(ROOT, file), this.path(file));
  }

  /** Makes the folder a project for plain Pulumi, with a stack. A clone compiles muster on each run, which is slow. */
  async usePlainPulumi(spec = "fleet.yaml", { clone = false } = {}) {
    if (clone) this.copyCheckout();
    else this.useInstalledPackage();
    Object.assign(this.env, { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test" });
    await ok(this.pulumi("stack", "init", "dev"));
    await ok(this.pulumi("config", "set", "muster:spec", spec));
  }

  /** Puts one of the examples in the place of the project's program. */
  useProgram(example: string) {
    const { transformSync }: typeof import("esbuild") = require("esbuild");
    const source = readFileSync(join(ROOT, "examples", example), "utf8");
    this.write("index.js", transformSync(source, { loader: "ts", format: "cjs" }).code);
  }

  /** Makes the folder a user's own Pulumi project, with this checkout as an installed package. */
  useInstalledPackage() {
    cpSync(join(ROOT, "examples", "project"), this.folder, { recursive: true });
    mkdirSync(this.path("node_modules/@muster-ci"), { recursive: true });
    symlinkSync(ROOT, this.path("node_modules/@muster-ci/muster"));
    symlinkSync(join(ROOT, "node_modules/@pulumi"), this.path("node_modules/@pulumi"));
    Object.assign(this.env, { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test" });
  }

  /** Puts shell scripts in the place of programs. */
  standIn(scripts: Record<string, string>) {
    const folder = scratchFolder();
    for (const [name, script] of Object.entries(scripts))
      writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    this.env.PATH = `${folder}:${this.env.PATH}`;
  }

  /** Has the Kubernetes provider refuse to create an object that exists, as the one that users get does. */
  refuseExisting() {
    const name = "pulumi-resource-kubernetes";
    const command = [process.execPath, join(__dirname, "refusing-provider.js"), findOnPath(name, this.env.PATH)!];
    this.standIn({ [name]: `exec ${command.map(shellQuote).join(" ")} "$@"` });
    return this;
  }

  shell = (script: string) => ok(this.run("bash", "-eo", "pipefail", "-c", script));

  pulumi(...args: string[]) {
    if (!this.env.PULUMI_BACKEND_URL?.startsWith("file://")) throw new Error("pulumi runs only with a file:// backend");
    return this.run("pulumi", ...args, "--non-interactive");
  }

  collection = (apiVersion: string, plural: string) => collectionPath(apiVersion, plural, this.namespace);
  list = async (apiVersion: string, plural: string) =>
    (await this.admin.list<any>(this.collection(apiVersion, plural))).items;
  vmis = () => this.list("kubevirt.io/v1", "virtualmachineinstances");
  secrets = () => this.list("v1", "secrets");
  objects = async () => [...(await this.vmis()), ...(await this.secrets())];
  vmi = async (host: string) => (await this.vmis()).find((vmi) => vmi.metadata.annotations["muster/host"] === host);
  uids = async () =>
    Object.fromEntries((await this.vmis()).map(({ metadata }) => [metadata.annotations["muster/host"], metadata.uid]));

  /** The address that KubeVirt reports for a host at this moment, which may be none or a link-local one. */
  reported = async (host: string, network = "default") =>
    (await this.vmi(host))?.status.interfaces?.find((nic: any) => nic.name === network)?.ipAddress;

  /** A host's own address. An unscripted VM drops it for a moment after it has booted, and `up` may end just then. */
  ownAddress = (host: string, network = "default") =>
    eventually(async () => /^127\..*/.exec(await this.reported(host, network))?.[0]);

  script = (scripts: Record<string, string>) => scriptVms(this.admin, this.namespace, scripts);

  /** Has a running VM play these steps. */
  async play(host: string, steps: string) {
    const path = `${this.collection("kubevirt.io/v1", "virtualmachineinstances")}/${(await this.vmi(host)).metadata.name}`;
    await this.admin.request("PATCH", path, { body: { metadata: { annotations: { [PLAY_ANNOTATION]: steps } } } });
  }

  async loseAddress(host: string) {
    await this.play(host, "lose-address");
    await eventually(async () => (await this.reported(host)).startsWith("fe80:"));
  }

  async removeVm(host: string) {
    await this.play(host, "vanish");
    await eventually(async () => !(await this.vmi(host)));
  }
}
