import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { StackLogin } from "../components/fleet/directory";
import { buildKnownHosts, type InventoryHost } from "../components/fleet/inventory/inventory";
import { pinningOptions, sshPath } from "../components/fleet/inventory/pinning";
import type { Route, SshOption } from "../components/fleet/reach/route";
import { parseVia } from "../components/fleet/reach/via";
import { badInput, MusterError } from "../lib/errors";
import { findOnPath, writeByRename } from "../lib/files";
import { shellQuote } from "../lib/process";
import { stackOutputs } from "../lib/stored-state";
import { runCommand } from "./command";
import { choosePassphrase } from "./engine/passphrase";
import { revealState } from "./engine/reveal";
import { scratchFolder } from "./engine/scratch";
import { chooseRoute } from "./fleet/choose-route";
import { fleetDefinition, platformsToList, type LocalStack } from "./fleet/directory";
import { findFleet, nameOf } from "./fleet/find";
import { catchInterrupts } from "./interrupt";
import type { FleetOptions } from "./options";
import { say } from "./progress";

const GRACE_SECONDS = 2;

interface Options extends FleetOptions {
  via?: string;
  identity?: string;
}

export async function ssh(name: string, command: string[], options: Options): Promise<number> {
  const { identity } = options;
  const routes = (): string[] => platformsToList(options).flatMap((it) => fleetDefinition(it).routes ?? []);
  // A slip shows before any platform is asked.
  if (options.via !== undefined) parseVia(options.via, routes());
  if (identity !== undefined && !existsSync(identity)) throw badInput(`--identity ${identity}: there is no such file.`);
  if (!findOnPath("ssh")) throw new MusterError("muster ssh needs ssh on PATH. Install OpenSSH's client.");
  const { fleet, local, platform } = await findFleet(options, { host: name, mayGuess: true });
  const chosen = options.via === undefined ? undefined : parseVia(options.via, fleetDefinition(platform).routes);

  // A kept login needs no passphrase, and also has the hosts of a start that failed.
  const kept = await fleet.loginTo(name);
  const outputs = local && !kept?.privateKey ? await readLogin(local) : undefined;
  const login = (outputs && (await fleet.loginTo(name, outputs))) ?? kept;
  if (!login) {
    const why = local
      ? `The stack ${local.name} has no login for ${name}, as no update with that host has finished. Run muster up`
      : `The keys of the fleet ${nameOf(fleet.summary)} are in its state, which is not here, and no failed run has kept it. Run this where it was brought up, or give --state or --stack`;
    throw new MusterError(`${why}. muster console needs no key.`);
  }
  const { host } = login;
  const privateKey = identity === undefined ? login.privateKey : undefined;
  if (!privateKey && identity === undefined)
    say(
      "The fleet's login key is the spec's own, and is not stored with it. Name it with --identity, or add it to your agent.",
    );

  const route = await chooseRoute({ ...login, privateKey }, chosen ?? local?.record?.via ?? host.via, say);
  const folder = scratchFolder();
  const files = { key: identity && resolve(identity), knownHosts: join(folder, "known_hosts") };
  writeByRename(files.knownHosts, buildKnownHosts([{ ...host, address: host.address || "unknown" }]));
  if (privateKey) writeByRename((files.key = join(folder, "key")), privateKey, 0o600);
  return runCommand(sshCommand(host, route, files, command), process.env, catchInterrupts(), GRACE_SECONDS);
}

async function readLogin({ stack, isEncrypted }: LocalStack): Promise<StackLogin | undefined> {
  await choosePassphrase(stack, isEncrypted, false);
  const outputs = stackOutputs(await revealState(stack));
  return outputs.hosts && outputs.sshPrivateKey ? (outputs as unknown as StackLogin) : undefined;
}

/** One word is a line for the guest's shell. Several stay the words that they are, which ssh alone would split again. */
export function sshCommand(
  host: InventoryHost,
  { sshOptions, endpoint }: Pick<Route, "sshOptions" | "endpoint">,
  { key, knownHosts }: { key?: string; knownHosts: string },
  command: string[],
): string[] {
  const { address, port } = endpoint ?? host;
  const pinning = pinningOptions({ ...host, sshOptions }, { key: key ?? "", knownHosts });
  const options: SshOption[] = [
    ["HostName", address || host.name],
    ["Port", String(port)],
    ["User", host.user],
    // Without a key of muster's, the user's agent must be asked.
    ...(key
      ? [["IdentityFile", sshPath(key)] as SshOption, ...pinning]
      : pinning.filter(([it]) => it !== "IdentitiesOnly")),
  ];
  return [
    "ssh",
    // A shared connection from the user's config would skip the check of the host key.
    ...(host.hasOwnLogin ? [] : ["-F", "/dev/null"]),
    ...options.flatMap((option) => ["-o", option.join("=")]),
    ...["--", host.name],
    ...(command.length > 1 ? command.map(shellQuote) : command),
  ];
}
