import { Refused, type OpenStackClient } from "../../../../lib/openstack/client";
import { poll } from "../../../../lib/poll";
import type { Thing } from "../../../fleet/cloud/adapter";
import { hasTags, type Tags } from "../../../fleet/cloud/tags";
import { projectOf } from "../connection/login";
import { neutronTags, readNeutronTags, RULE_DESCRIPTION } from "./tags";

interface Item {
  id: string;
  name?: string;
  description?: string;
  tags?: string[];
  floating_ip_address?: string;
  device_id?: string;
  network_id?: string;
  security_group_rules?: Item[];
}

const KINDS = {
  floatingips: "floating IP",
  ports: "port",
  routers: "router",
  subnets: "subnet",
  networks: "network",
  "security-groups": "security group",
};
type Collection = keyof typeof KINDS;

/** Neutron may count a thing as in use for a moment after its last user has gone. */
const IN_USE_SECONDS = 20;

/** What Neutron has with these tags, in an order in which it can be removed once the servers are gone. */
export async function networkThings(client: OpenStackClient, wanted: Tags): Promise<Thing[]> {
  // An administrator would otherwise see, and sweep, the fleets of every project.
  const query = { project_id: (await projectOf(client)).id };
  const list = (path: Collection): Promise<Item[]> =>
    // A cloud with only provider networks has no routers and no floating IPs.
    client.list<Item>("network", `/${path}`, path.replace("-", "_"), query).catch((error) => {
      if (error instanceof Refused && error.status === 404) return [];
      throw error;
    });
  const paths = Object.keys(KINDS) as Collection[];
  const all = Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await list(path)] as const)));
  const ours = (path: Collection): Item[] => all[path]!.filter((it) => hasTags({ tags: readNeutronTags(it) }, wanted));
  const things = (path: Collection): Thing[] => ours(path).map((item) => taggedThing(client, path, item));

  // These two have no tags, and one that the state lacks would make its creation fail on the next run.
  const networks = new Set(ours("networks").map(({ id }) => id));
  const interfaces = ours("routers").flatMap((router) =>
    all
      .ports!.filter((port) => port.device_id === router.id && networks.has(port.network_id!))
      .map(({ id }) => {
        const path = `/routers/${router.id}/remove_router_interface`;
        return partOf(router, id, "router interface", () => whenFree(client, "PUT", path, { port_id: id }));
      }),
  );
  const rules = ours("security-groups").flatMap((group) =>
    (group.security_group_rules ?? [])
      .filter(({ description }) => description === RULE_DESCRIPTION)
      .map(({ id }) =>
        partOf(group, id, "security group rule", () => whenFree(client, "DELETE", `/security-group-rules/${id}`)),
      ),
  );
  return [
    ...things("floatingips"),
    ...things("ports"),
    ...interfaces,
    ...things("routers"),
    ...things("subnets"),
    ...things("networks"),
    ...rules,
    ...things("security-groups"),
  ];
}

function taggedThing(client: OpenStackClient, collection: Collection, item: Item): Thing {
  const path = `/${collection}/${item.id}`;
  const tags = readNeutronTags(item);
  return {
    id: item.id,
    kind: KINDS[collection],
    name: item.name ?? item.floating_ip_address ?? item.id,
    tags,
    remove: () => whenFree(client, "DELETE", path),
    async addTags(added) {
      const merged = { ...tags, ...added };
      const others = (item.tags ?? []).filter((it) => !Object.hasOwn(merged, it.split("=")[0]!));
      const body = { tags: [...others, ...neutronTags(merged)] };
      await client.call("network", "PUT", `${path}/tags`, { body, tolerate: [404] });
    },
  };
}

function partOf(whole: Item, id: string, kind: string, remove: () => Promise<void>): Thing {
  return { id, kind, name: whole.name ?? id, tags: readNeutronTags(whole), remove, addTags: () => Promise.resolve() };
}

async function whenFree(client: OpenStackClient, method: string, path: string, body?: object): Promise<void> {
  let conflict: Refused;
  const attempt = (): Promise<boolean> =>
    client.call("network", method, path, { body, tolerate: [404] }).then(
      () => true,
      (error) => {
        if (!(error instanceof Refused) || error.status !== 409) throw error;
        conflict = error;
        return false;
      },
    );
  await poll(attempt, { timeoutSeconds: IN_USE_SECONDS, intervalMs: 2000, onTimeout: () => conflict });
}
