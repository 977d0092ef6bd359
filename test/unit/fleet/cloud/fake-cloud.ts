import type { CloudVm, Thing } from "../../../../components/fleet/cloud/adapter";
import { asCloud } from "../../../../components/fleet/cloud/cloud";
import { fleetDefinition } from "../../../../components/fleet/cloud/definition";
import { checked } from "../../../../lib/checks";
import { text } from "../../../../lib/schema";

export const GI = 2 ** 30;
export const PLACE = { namespace: "north" };

/** A cloud whose things are a list in memory. */
export function fakeCloud(extra: object = {}) {
  const world = {
    account: "first",
    image: "image-1",
    lookUps: 0,
    sizes: [
      { name: "large", cpus: 4, memoryBytes: 16 * GI },
      { name: "roomy", cpus: 2, memoryBytes: 8 * GI },
      { name: "small", cpus: 2, memoryBytes: 4 * GI },
      { name: "older", cpus: 2, memoryBytes: 4 * GI },
    ],
    things: [] as (Thing & Partial<CloudVm>)[],
    ids: () => world.things.map(({ id }) => id),
    /** With a state it is a VM. Short keys stand for muster's tags. */
    add(id: string, short: Record<string, string>, vm?: Partial<CloudVm>) {
      const tags = Object.fromEntries(Object.entries(short).map(([key, value]) => [`muster-${key}`, value]));
      const remove = async () => void (world.things = world.things.filter((it) => it.id !== id));
      const addTags = async (added: object) => void Object.assign(tags, added);
      world.things.push({ id, kind: vm ? "VM" : "network", name: id, tags, remove, addTags, ...vm });
    },
  };
  const cloud = asCloud<any, any, never>("Fake", {
    ...{ name: "fake", title: "Fake", namespaceKey: "region", sizeNoun: "size", maxUserDataBytes: 8000, vmKind: "Vm" },
    ...{ fleetKeys: { region: text.optional(), group: text.optional() }, machineKeys: { zone: text.optional() } },
    lateKeys: [],
    scratchDevice: (index) => `/dev/scratch${index}`,
    locate: ({ region = "north" }) => ({ namespace: region }),
    makesFirewall: ({ group }) => !group,
    hasCredentials: () => true,
    create: () => [],
    tagsIn: () => undefined,
    isNoRoom: (message) => message.includes("Full"),
    connect: () => ({
      account: async () => ({ id: world.account, description: `the ${world.account} account` }),
      findImage: async ({ image }) => (world.lookUps++, image === "missing" ? undefined : { id: world.image }),
      sizes: async () => world.sizes,
      // As the interface allows, these return more than was asked for.
      vms: async () => world.things.filter(({ state }) => state) as CloudVm[],
      things: async () => world.things,
      consoleLog: async () => "",
      restart: async () => undefined,
    }),
    ...extra,
  });
  const definition = fleetDefinition(cloud);
  /** Throws the faults. Each call is a run of its own, which logs in anew. */
  const load = (settings: object = {}, env: object = {}) => {
    const spec = { ssh: { allow: ["10.0.0.0/8"] }, defaults: { image: "linux" }, machines: { db: {} }, ...settings };
    const context = { env: { ...env }, defaultName: "lab", folder: ".", project: "muster", resource: "fleet" };
    return checked("spec", (report) => definition.load(spec, context, report));
  };
  return { world, cloud, definition, load };
}

/** A state with a claim of the holder "own", and resources with these ids. */
export function stateWith(...ids: string[]): any {
  const outputs = {
    place: PLACE,
    fleet: "lab",
    marks: { holder: "own" },
    account: { id: "first", description: "the first account" },
  };
  const claim = { urn: "claim", type: "pulumi-nodejs:dynamic/muster:FakeFleetClaim", id: "claim", outputs };
  return { resources: [claim, ...ids.map((id) => ({ urn: id, type: "fake:Thing", id }))], pendingCreates: [] };
}
