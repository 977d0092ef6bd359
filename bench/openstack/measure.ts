import { cpSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PACKAGE_ROOT } from "../../lib/files";
import type { Env } from "../../lib/process";
import type { OpenStack } from "../../sandbox/openstack/openstack";
import type { Sandbox } from "../../sandbox/sandbox";
import type { Inventory } from "../cluster";
import type { Contender } from "../contenders";
import { run } from "../measure";
import { prefixOf } from "../tools";

export interface Sample {
  contender: Contender;
  size: number;
  inventorySeconds: number;
  downSeconds: number;
}

interface FloatingIp {
  floating_ip_address: string;
  port_details: { device_id: string };
}

const COLLECTIONS = ["floatingips", "ports", "routers", "networks"];

/** One run from empty state in an empty project. It throws unless the inventory is right and `down` leaves nothing. */
export async function measure(sandbox: Sandbox, contender: Contender, size: number): Promise<Sample> {
  const folder = mkdtempSync(join(tmpdir(), "muster-bench-"));
  const cloud = sandbox.openstack!;
  try {
    const machines = { vm: { count: size, os: "ubuntu-24.04", cpu: 2, memory: "4Gi" } };
    const spec = { kind: "fleet", platform: "openstack", name: "bench", machines };
    writeFileSync(join(folder, "fleet.json"), JSON.stringify(spec));
    cpSync(join(PACKAGE_ROOT, "bench", "openstack", "main.tf"), join(folder, "main.tf"));
    const options = { cwd: folder, env: surroundings(sandbox, contender, folder) };
    const before = await everything(cloud);
    const { startedAtMs } = await run(contender.up(size), options);
    const inventory = join(folder, "inventory.json");
    const inventorySeconds = (statSync(inventory).ctimeMs - startedAtMs) / 1000;
    await verifyInventory(cloud, JSON.parse(readFileSync(inventory, "utf8")) as Inventory, size);
    const { exitSeconds: downSeconds } = await run(contender.down!, options);
    if (!isDeepStrictEqual(await everything(cloud), before)) throw new Error(`${contender.title} left something.`);
    return { contender, size, inventorySeconds, downSeconds };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function surroundings({ env }: Sandbox, { tool }: Contender, folder: string): Env {
  const { HOME, MUSTER_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  const PATH = tool ? [join(prefixOf(tool), "bin"), env.PATH].join(delimiter) : env.PATH;
  const ownState = { PULUMI_BACKEND_URL: undefined, PULUMI_CONFIG_PASSPHRASE: undefined };
  return { HOME, MUSTER_CACHE_DIR, XDG_CACHE_HOME, ...env, ...ownState, PATH, LANG: "C.UTF-8", TMPDIR: folder };
}

async function list<T>(cloud: OpenStack, collection: string): Promise<T[]> {
  return (await cloud.request<Record<string, T[]>>("neutron", "GET", `/${collection}`))[collection]!;
}

async function everything(cloud: OpenStack): Promise<unknown[]> {
  const lists = await Promise.all(COLLECTIONS.map((name) => list<{ id: string }>(cloud, name)));
  const { servers } = await cloud.request<{ servers: { id: string; status: string }[] }>(
    "nova",
    "GET",
    "/servers/detail",
  );
  // Nova goes on listing a server for a moment after it has deleted it.
  const left = servers.filter(({ status }) => status !== "DELETED");
  return [...lists.flat(), ...left].map(({ id }) => id).sort();
}

async function verifyInventory(cloud: OpenStack, { all }: Inventory, size: number): Promise<void> {
  const actual: Record<string, string> = {};
  for (const { floating_ip_address: address, port_details: port } of await list<FloatingIp>(cloud, "floatingips")) {
    type Reply = { server: { status: string; metadata: Record<string, string> } };
    const { server } = await cloud.request<Reply>("nova", "GET", `/servers/${port.device_id}`);
    if (server.status === "ACTIVE") actual[server.metadata["muster-host"]!] = address;
  }
  const written = Object.fromEntries(Object.entries(all.hosts ?? {}).map(([host, vars]) => [host, vars.ansible_host]));
  if (Object.keys(actual).length !== size || !isDeepStrictEqual(written, actual))
    throw new Error(`The inventory has ${JSON.stringify(written)}, and the cloud ${JSON.stringify(actual)}.`);
}
