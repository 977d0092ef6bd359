import { join } from "node:path";
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { DURATION_HELP, parseDuration } from "../lib/duration";
import { ExitStatus } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/files";
import { isDnsLabel } from "../lib/names";
import { DEFAULT_STATE } from "./options";
import { reportError } from "./progress";

// Each verb is loaded when it runs, so that --help and render pay for nothing that they do not use.
const verbs = {
  up: () => (require("./up") as typeof import("./up")).up,
  run: () => (require("./run") as typeof import("./run")).run,
  preview: () => (require("./preview") as typeof import("./preview")).preview,
  down: () => (require("./down") as typeof import("./down")).down,
  render: () => (require("./render") as typeof import("./render")).render,
  export: () => (require("./export") as typeof import("./export")).exportFiles,
  sweep: () => (require("./sweep") as typeof import("./sweep")).sweep,
  list: () => (require("./list") as typeof import("./list")).list,
  status: () => (require("./status") as typeof import("./status")).status,
  ssh: () => (require("./ssh") as typeof import("./ssh")).ssh,
  console: () => (require("./console") as typeof import("./console")).attachConsole,
  restart: () => (require("./restart") as typeof import("./restart")).restart,
  toolchain: () => (require("./toolchain") as typeof import("./toolchain")).toolchain,
  sandbox: () => require("./sandbox") as typeof import("./sandbox"),
  sandboxInstall: () =>
    (require("./cluster/sandbox-install") as typeof import("./cluster/sandbox-install")).sandboxInstall,
};

const USUAL_WAIT = "ready for a fleet, address for a cluster";
const JUNIT_FLAG = ["--junit <file>", "report each host's start as JUnit XML"] as const;
const VIA_HELP = "direct, jump=<host>, or a route of the platform's, such as apiserver or nodePort";
/** A year. A longer time is a slip, and a much longer one is no date. */
const MOST_KEPT_HOURS = 8760;

let status = 0;

function action(load: () => (...args: never[]) => number | Promise<number>): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    status = await load()(...(args as never[]));
  };
}

function duration(text: string): string {
  if (parseDuration(text) === undefined) throw new InvalidArgumentError(`It is not a duration; ${DURATION_HELP}.`);
  return text;
}

function stackName(text: string): string {
  if (!/^[\w./-]+$/.test(text)) throw new InvalidArgumentError('Use letters, digits, "-", "_" and ".".');
  return text;
}

function keepingTime(text: string): string {
  const seconds = parseDuration(duration(text))!;
  if (seconds > 0 && seconds <= MOST_KEPT_HOURS * 3600) return text;
  throw new InvalidArgumentError(`It must be more than 0s, and at most ${MOST_KEPT_HOURS}h.`);
}

function namespaceName(text: string): string {
  if (!isDnsLabel(text)) throw new InvalidArgumentError('Use lower-case letters, digits and "-".');
  return text;
}

/** An unset variable in a script must not come to mean some fleet. */
function fleetName(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty. muster list shows the fleets' names.");
  return text;
}

function withPlatform(command: Command): Command {
  if (command.options.some(({ long }) => long === "--platform")) return command;
  return command.option(
    "--platform <a,b>",
    "a fleet's platforms, in order: kubevirt, qemu, openstack, aws, azure. Without a spec, also all",
  );
}

function withNamespace(command: Command): Command {
  const help =
    "the namespace, or on a cloud the region, to look in without a spec (default: the stack's, else the usual one)";
  return withPlatform(command).option("-n, --namespace <name>", help, namespaceName);
}

function withFleet(command: Command, help: string = "which fleet (default: the one brought up from here)"): Command {
  return withNamespace(command.option("--fleet <name[/id]>", help, fleetName));
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function withParameters(command: Command): Command {
  return withPlatform(command)
    .option("--set <path=value>", "change one value of the spec, such as defaults.memory=8Gi (repeatable)", collect)
    .option("--name <name>", "the name of the fleet or the release, in place of the spec's");
}

function withFormat(command: Command): Command {
  return command.addOption(new Option("--format <format>", "how to show it").choices(["text", "json"]).default("text"));
}

function withState(command: Command): Command {
  return command
    .option("--state <dir>", `where state is kept, unless PULUMI_BACKEND_URL is set (default: "${DEFAULT_STATE}")`)
    .option("--stack <name>", "the Pulumi stack (default: named after the fleet)", stackName);
}

function withFiles(command: Command): Command {
  return withState(command)
    .option("--out <dir>", "the folder for the inventory and the SSH files", ".muster/out")
    .option("--inventory <file>", "a further place for the inventory");
}

function withWait(command: Command, usual: string): Command {
  return withFiles(command)
    .addOption(
      new Option("--wait <for>", `what to wait for (default: ${usual})`).choices([
        "address",
        "login",
        "bootstrap",
        "install",
        "ready",
      ]),
    )
    .option("--timeout <duration>", "how long to wait for that (default: the spec's, else 10m)", duration)
    .option("--via <route>", `how to reach a fleet's hosts: ${VIA_HELP} (default: the spec's ssh.via)`);
}

function withSandboxOptions(command: Command): Command {
  return command
    .option("--ci-job", "act as a CI job: under muster's Role, with an owner pod (default: as the administrator)")
    .option("--openstack", "also run a real OpenStack, from Debian's packages")
    .option("--aws", "also run moto, which stands in for AWS")
    .option(
      "--operators <delays>",
      "have no KubeVirt until a spec installs it, with CRDs and webhook this late: 90s,10s",
    )
    .option(
      "--vm <host=steps>",
      "have a VM flap, fail or stall, such as worker-0=boot,2s,fail, or on a cloud aws:all=unschedulable (repeatable)",
      collect,
    );
}

const { version } = require(join(PACKAGE_ROOT, "package.json")) as { version: string };
const muster = new Command("muster")
  .description(
    "VMs on KubeVirt, this machine or a cloud, and an Ansible inventory in which every host has a working address.",
  )
  .version(version)
  .addHelpText("after", "\nExit status: 0 done, 1 failed, 2 bad spec or usage, 75 no room.")
  .exitOverride();
const verb = (usage: string, description: string, parent: Command = muster): Command => {
  const command = parent.command(usage).description(description);
  return /[<[]spec[>\]]/.test(usage) ? withParameters(command) : command;
};

withWait(verb("up <spec>", "create or update the VMs, wait for them, and write the inventory"), USUAL_WAIT)
  .option(...JUNIT_FLAG)
  .action(action(verbs.up));
withWait(verb("run <spec> <command...>", "up, run the command after --, and down whatever happens"), USUAL_WAIT)
  .option("--keep-on-failure <duration>", "keep a fleet this long if it or the command fails, such as 2h", keepingTime)
  .option(...JUNIT_FLAG)
  .action(action(verbs.run));
withState(verb("preview [spec]", "show what up would change; without a spec, for the Pulumi project in this folder"))
  .addOption(new Option("--format <format>", "how to show it").choices(["text", "markdown", "json"]).default("text"))
  .option("--offline", "ask no cluster and read no state (default: only without credentials)")
  .option("--expect-no-changes", "fail if anything would change")
  .action(action(verbs.preview));
withFleet(
  withFiles(verb("down [spec]", "remove the VMs, their state and their files")),
  "remove this fleet, with no spec",
)
  .option("--yes", "with --fleet, delete its long-lived machines and disks too")
  .option("--forget", "drop the state alone, and remove nothing that it records")
  .action(action(verbs.down));
verb("render <spec>", "check the spec and print what it stands for, without a cluster or a cloud").action(
  action(verbs.render),
);
withWait(verb("export", "write the inventory of a stack that plain Pulumi drives"), "address")
  .option(
    "--output <path>",
    "take only the fleets under this output of the stack, such as envs.lab (repeatable)",
    collect,
  )
  .action(action(verbs.export));
withFormat(
  withNamespace(withState(verb("sweep [spec]", "list what carries the spec's ownership marks, without state"))),
)
  .option("--yes", "delete it")
  .option("--expired", "take every ownerless fleet in the namespace that is past its time; needs no spec")
  .action(action(verbs.sweep));
withFormat(withNamespace(verb("list", "list a namespace's fleets, with no spec or state"))).action(action(verbs.list));
withFormat(withState(withFleet(verb("status", "show each host's state and address")))).action(action(verbs.status));
withState(withFleet(verb("ssh <host> [command...]", "log in to a host, or run the command after -- on it")))
  .option("--via <route>", `how to reach it: ${VIA_HELP} (default: the fleet's)`)
  .option("-i, --identity <file>", "the private key, for a kept fleet whose key is your own")
  .action(action(verbs.ssh));
withState(withFleet(verb("console <host>", "connect to a host's serial console; Ctrl+] leaves"))).action(
  action(verbs.console),
);
withState(withFleet(verb("restart <host>", "reboot a host")))
  .option("--force", "do not ask its guest to shut down first")
  .option("--timeout <duration>", "how long to wait for a long-lived machine's new address (default: 10m)", duration)
  .action(action(verbs.restart));
verb("toolchain", "install the programs that are missing, and print the folder to put on PATH")
  .addArgument(
    new Argument("[for]", "what they are needed for")
      .choices(["core", "ci", "nova", "qemu", "sandbox", "sandbox-aws", "sandbox-openstack"])
      .default("core"),
  )
  .action(action(verbs.toolchain));

const sandbox = verb("sandbox", "a local cluster with stand-ins for KubeVirt and Azure");
const recordFlag = ["--state <dir>", `where the running sandbox is recorded (default: "${DEFAULT_STATE}")`] as const;
withSandboxOptions(verb("exec <command...>", "start it, run the command after -- in it, and stop it", sandbox)).action(
  action(() => verbs.sandbox().exec),
);
withSandboxOptions(verb("up", 'start it and print its environment: eval "$(muster sandbox up)"', sandbox))
  .option(...recordFlag)
  .action(action(() => verbs.sandbox().up));
withSandboxOptions(sandbox.command("serve", { hidden: true }))
  .option(...recordFlag)
  .action(action(() => verbs.sandbox().serve));
verb("install", "have it answer as an OpenShift cluster in this phase of its install", sandbox)
  .argument("[phase]", "starting, bootstrapped, etcd-released or complete", "complete")
  .action(action(verbs.sandboxInstall));
verb("down", "stop the one that up started", sandbox)
  .option(...recordFlag)
  .action(action(() => verbs.sandbox().down));

// A reader that has gone, such as `head`, must not stop a tear-down.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

void muster
  .parseAsync()
  .catch((error) => {
    status = error instanceof CommanderError ? error.exitCode && ExitStatus.badInput : reportError(error);
  })
  // Pulumi's SDK leaves connections open, so the process would not end by itself.
  .then(() => process.stderr.write("", () => process.stdout.write("", () => process.exit(status))));
