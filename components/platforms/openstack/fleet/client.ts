import type { OpenStackClient } from "../../../../lib/openstack/client";
import { findEndpoint } from "../../../../lib/openstack/keystone";
import type { Env } from "../../../../lib/process";
import type { Account, CloudClient } from "../../../fleet/cloud/adapter";
import { handOver, hasVolumes, openClient, projectOf, type CloudChoice } from "../connection/login";
import { findNetwork } from "./find-network";
import { sizesFor, type Flavor } from "./flavors";
import { findImage } from "./images";
import { networkThings } from "./network-things";
import type { FleetSettings, MachineSettings } from "./schema";
import { consoleLog, listServers, listVms, restart, serverThing } from "./servers";

export function connect(choice: CloudChoice, env: Env): CloudClient<MachineSettings, FleetSettings> {
  let opened: OpenStackClient | undefined;
  let flavors: Promise<Flavor[]> | undefined;
  const client = (): OpenStackClient => (opened ??= openClient(choice, env));
  return {
    account: async () => accountOf(client()),
    pluginEnv: async () => handOver(client(), env),
    findImage: async (machine) => findImage(client(), machine),
    findNetwork: async (settings) => ({ ...(await findNetwork(client(), settings)) }),
    async sizes(machine, image) {
      flavors ??= client().list<Flavor>("compute", "/flavors/detail", "flavors");
      return sizesFor(await flavors, machine, image, await hasVolumes(client()));
    },
    vms: async (tags) => listVms(client(), tags),
    async things(tags) {
      const [servers, others] = await Promise.all([listServers(client(), tags), networkThings(client(), tags)]);
      return [...servers.map((server) => serverThing(client(), server)), ...others];
    },
    consoleLog: async (vm) => consoleLog(client(), vm),
    restart: async (vm, force) => restart(client(), vm, force),
  };
}

async function accountOf(client: OpenStackClient): Promise<Account> {
  const { id, name } = await projectOf(client);
  // This fails for a region that the cloud does not have.
  await client.urlOf("compute");
  const endpoint = findEndpoint(await client.session(), client.cloud.endpoints.compute);
  const region = client.cloud.region ?? endpoint?.region_id ?? endpoint?.region ?? "";
  const { host } = new URL(client.cloud.authUrl);
  // Keystone's address is no part of the id, since one cloud may have several.
  return { id: `${id}/${region}`, description: `the OpenStack project ${name} (${id}) at ${host} ${region}`.trim() };
}
