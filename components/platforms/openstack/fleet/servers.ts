import { MusterError } from "../../../../lib/errors";
import type { OpenStackClient } from "../../../../lib/openstack/client";
import { poll } from "../../../../lib/poll";
import type { CloudVm, Thing } from "../../../fleet/cloud/adapter";
import { hasTags, TAG, type Tags } from "../../../fleet/cloud/tags";
import { projectOf } from "../connection/login";
import { FLOATING, novaTags, readNeutronTags } from "./tags";

export interface Server {
  id: string;
  name: string;
  status: string;
  metadata: Tags;
  addresses?: Record<string, { addr: string; version: number; "OS-EXT-IPS:type"?: string }[]>;
  fault?: { message: string };
  "OS-EXT-STS:task_state"?: string | null;
  "OS-EXT-AZ:availability_zone"?: string;
  created?: string;
}

export interface FloatingIp {
  floating_ip_address: string;
  fixed_ip_address: string | null;
  tags?: string[];
  description?: string;
}

/** What Nova, Neutron and Cinder say when capacity or quota is lacking. */
const NO_ROOM =
  /No valid host was found|Exhausted all hosts|Insufficient compute resources|Quota exceeded|OverQuota|VolumeLimitExceeded|ExceedsAvailableQuota|Maximum number of \w+ (allowed \S+ )?exceeded|No more IP addresses|IpAddressGenerationFailure|ExternalIpAddressExhausted/i;
const STOPPED = ["SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED"];
const GONE = ["DELETED", "SOFT_DELETED"];
const DELETE_SECONDS = 600;

export function isNoRoom(text: string): boolean {
  return NO_ROOM.test(text);
}

export async function listServers(client: OpenStackClient, tags: Tags): Promise<Server[]> {
  const servers = await client.list<Server>("compute", "/servers/detail", "servers", { tags: novaTags(tags).join() });
  return servers.filter(({ status, metadata }) => !GONE.includes(status) && hasTags({ tags: metadata }, tags));
}

export async function listVms(client: OpenStackClient, tags: Tags): Promise<CloudVm[]> {
  const servers = await Promise.all((await listServers(client, tags)).map((server) => withFault(client, server)));
  // Nova learns of a floating IP only some time after Neutron has attached it.
  const floatingIps = servers.some(({ metadata }) => FLOATING in metadata)
    ? await client.list<FloatingIp>("network", "/floatingips", "floatingips", {
        project_id: (await projectOf(client)).id,
      })
    : [];
  return servers.map((server) => vmOf(server, floatingIps));
}

/** Nova's list leaves out the fault of a server that found no host. */
async function withFault(client: OpenStackClient, server: Server): Promise<Server> {
  if (server.status !== "ERROR" || server.fault) return server;
  const reply = await client.call<{ server: Server }>("compute", "GET", `/servers/${server.id}`, { tolerate: [404] });
  return reply?.server ?? server;
}

export function vmOf(server: Server, floatingIps: FloatingIp[]): CloudVm {
  const { id, name, status, metadata, addresses = {}, fault, created } = server;
  const fixed = Object.values(addresses).flatMap((list) => list.filter((it) => it["OS-EXT-IPS:type"] !== "floating"));
  const privateAddress = (fixed.find(({ version }) => version === 4) ?? fixed[0])?.addr;
  // The networks of two fleets can have the same addresses.
  const floating = floatingIps.find(
    (it) => it.fixed_ip_address === privateAddress && readNeutronTags(it)[TAG.holder] === metadata[TAG.holder],
  );
  const [task, zone] = [server["OS-EXT-STS:task_state"], server["OS-EXT-AZ:availability_zone"]];
  return {
    id,
    name,
    tags: metadata,
    state: stateOf(server),
    reason: status === "ERROR" ? (fault?.message ?? status) : status,
    address: FLOATING in metadata ? floating?.floating_ip_address : privateAddress,
    privateAddress,
    details: { id, name, status, task, zone, created, addresses, fault: fault?.message },
  };
}

function stateOf({ status, fault, "OS-EXT-STS:task_state": task }: Server): CloudVm["state"] {
  if (task === "deleting") return "ending";
  if (status === "ERROR") return isNoRoom(fault?.message ?? "") ? "noRoom" : "failed";
  if (STOPPED.includes(status)) return task ? "starting" : "stopped";
  return ["ACTIVE", "MIGRATING", "VERIFY_RESIZE"].includes(status) ? "running" : "starting";
}

export function serverThing(client: OpenStackClient, { id, name, metadata }: Server): Thing {
  const path = `/servers/${id}`;
  const isGone = async (): Promise<boolean> => {
    const reply = await client.call<{ server: Server }>("compute", "GET", path, { tolerate: [404] });
    return !reply || GONE.includes(reply.server.status);
  };
  const onTimeout = (): Error => new MusterError(`Nova has not deleted the server ${name} (${id}). Try again later.`);
  return {
    id,
    kind: "server",
    name,
    tags: metadata,
    async remove() {
      await client.call("compute", "DELETE", path, { tolerate: [404] });
      await poll(isGone, { timeoutSeconds: DELETE_SECONDS, intervalMs: 1000, onTimeout });
    },
    async addTags(tags) {
      // Nova changes no metadata of a server that is in error or still being built.
      await client.call("compute", "POST", `${path}/metadata`, { body: { metadata: tags }, tolerate: [404, 409] });
    },
  };
}

export async function consoleLog(client: OpenStackClient, { id }: CloudVm): Promise<string> {
  const options = { body: { "os-getConsoleOutput": {} }, tolerate: [404, 409] };
  return (await client.call<{ output: string }>("compute", "POST", `/servers/${id}/action`, options))?.output ?? "";
}

export async function restart(client: OpenStackClient, { id, state }: CloudVm, force: boolean): Promise<void> {
  // Only a hard reboot also starts a server that is stopped, paused or suspended.
  const body = { reboot: { type: force || state === "stopped" ? "HARD" : "SOFT" } };
  await client.call("compute", "POST", `/servers/${id}/action`, { body });
}
