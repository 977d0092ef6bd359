import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { badInput, MusterError } from "../lib/errors";
import { writeByRename } from "../lib/files";
import { poll } from "../lib/poll";
import { shellQuote, type Env } from "../lib/process";
import { splitScripts } from "../sandbox/cloud-script";
import { parseScript } from "../sandbox/kubevirt/script";
import { parseDelays } from "../sandbox/operators/delays";
import { startSandbox, type Sandbox } from "../sandbox/sandbox";
import { ensureTools, withToolchain } from "../toolchain/install";
import { TOOL_SETS } from "../toolchain/tools";
import { runCommand } from "./command";
import { createFolder } from "./engine/backend";
import { catchInterrupts, unlessInterrupted } from "./interrupt";
import { DEFAULT_STATE } from "./options";
import { say } from "./progress";

interface Options {
  state?: string;
  ciJob?: boolean;
  vm?: string[];
  aws?: boolean;
  openstack?: boolean;
  operators?: string;
}

/** What `sandbox up` keeps in the state's folder. */
interface Running {
  pid: number;
  env: Env;
}

/** Time for a `muster run` inside to tear down. */
const GRACE_SECONDS = 60;

/** Each runs only with the flag of its name. */
const OPTIONAL_CLOUDS = ["aws", "openstack"] as const;

export async function exec(command: string[], options: Options): Promise<number> {
  await prepare(options);
  const interrupt = catchInterrupts();
  const sandbox = await begin(options, interrupt);
  try {
    return await runCommand(command, { ...process.env, ...sandbox.env }, interrupt, GRACE_SECONDS);
  } finally {
    await sandbox.stop();
  }
}

/** Prints the sandbox's environment for `eval`. */
export async function up(options: Options): Promise<number> {
  await prepare(options);
  let running = findRunning(options);
  if (running) say("The sandbox is running already. To start it with other options, run muster sandbox down first.");
  running ??= await startDetached(options);
  for (const [name, value] of Object.entries(running.env))
    console.log(value == null ? `unset ${name}` : `export ${name}=${shellQuote(value)}`);
  return 0;
}

/** The process that `up` leaves running. */
export async function serve(options: Options): Promise<number> {
  const interrupt = catchInterrupts();
  const sandbox = await begin(options, interrupt);
  const running: Running = { pid: process.pid, env: sandbox.env };
  writeByRename(
    recordPath(options),
    JSON.stringify(running, (_key, value: unknown) => value ?? null),
    0o600,
  );
  if (!interrupt.aborted) await once(interrupt, "abort");
  await sandbox.stop();
  return 0;
}

export async function down(options: Options): Promise<number> {
  const running = findRunning(options);
  if (running) {
    process.kill(running.pid, "SIGTERM");
    const onTimeout = (): Error => new MusterError(`The sandbox's process ${running.pid} did not stop.`);
    await poll(() => !findRunning(options), { timeoutSeconds: 30, onTimeout });
  }
  rmSync(recordPath(options), { force: true });
  say(running ? "Stopped the sandbox." : "No sandbox is running.");
  return 0;
}

async function prepare(options: Options): Promise<void> {
  scriptsOf(options);
  if (options.operators !== undefined) parseDelays(options.operators);
  await ensureTools(TOOL_SETS.sandbox, say);
  for (const cloud of OPTIONAL_CLOUDS) if (options[cloud]) await ensureTools(TOOL_SETS[`sandbox-${cloud}`], say);
}

function scriptsOf(options: Options): Record<string, string> {
  const entries = (options.vm ?? []).map((given): [string, string] => {
    const [, host, steps] = /^((?:\w+:)?[\w.-]+)=(.+)$/.exec(given) ?? [];
    if (!host || !steps) throw badInput(`--vm ${given} must be HOST=STEPS, such as worker-0=flap.`);
    const absent = OPTIONAL_CLOUDS.find((cloud) => host.startsWith(`${cloud}:`) && !options[cloud]);
    if (absent) throw badInput(`--vm ${given} needs --${absent}.`);
    return [host, steps];
  });
  const scripts = Object.fromEntries(entries);
  for (const steps of Object.values(splitScripts(scripts).kubevirt)) parseScript(steps);
  return scripts;
}

async function begin(options: Options, signal: AbortSignal): Promise<Sandbox> {
  const began = performance.now();
  say("Starting the sandbox: etcd, kube-apiserver, the garbage collector and stand-ins for KubeVirt and Azure.");
  const { ciJob, aws, openstack } = options;
  const operators = options.operators === undefined ? undefined : parseDelays(options.operators);
  if (aws) say("Also moto, which stands in for AWS.");
  if (openstack) say("Also OpenStack, which takes longer.");
  const settings = {
    env: withToolchain(process.env),
    ciJob,
    scripts: scriptsOf(options),
    aws,
    openstack,
    operators,
    signal,
  };
  const sandbox = await unlessInterrupted(signal, () => startSandbox(settings));
  say(`The sandbox is ready after ${((performance.now() - began) / 1000).toFixed(1)}s.`);
  return sandbox;
}

async function startDetached(options: Options): Promise<Running> {
  const folder = resolve(options.state ?? DEFAULT_STATE);
  createFolder(folder);
  const logPath = join(folder, "sandbox.log");
  const log = openSync(logPath, "w");
  const flags = [
    `--state=${folder}`,
    ...(options.ciJob ? ["--ci-job"] : []),
    ...OPTIONAL_CLOUDS.flatMap((cloud) => (options[cloud] ? `--${cloud}` : [])),
    ...(options.operators ? [`--operators=${options.operators}`] : []),
    ...(options.vm ?? []).map((vm) => `--vm=${vm}`),
  ];
  const child = spawn(process.execPath, [process.argv[1]!, "sandbox", "serve", ...flags], {
    detached: true,
    stdio: ["ignore", log, log],
  });
  const failure = (): Error => new MusterError(`The sandbox did not start:\n${readFileSync(logPath, "utf8").trim()}`);
  const isUp = (): Running | undefined => {
    if (child.exitCode !== null || child.signalCode !== null) throw failure();
    return findRunning(options);
  };
  const running = await poll(isUp, { timeoutSeconds: 300, onTimeout: failure });
  say("The sandbox is running. Stop it with: muster sandbox down");
  return running;
}

function recordPath({ state = DEFAULT_STATE }: Options): string {
  return resolve(state, "sandbox.json");
}

function findRunning(options: Options): Running | undefined {
  if (!existsSync(recordPath(options))) return undefined;
  const running = JSON.parse(readFileSync(recordPath(options), "utf8")) as Running;
  try {
    // After a reboot, the id may be another program's.
    return readFileSync(`/proc/${running.pid}/cmdline`, "utf8").includes("\0sandbox\0serve\0") ? running : undefined;
  } catch {
    return undefined;
  }
}
