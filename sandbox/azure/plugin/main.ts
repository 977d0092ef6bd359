import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { provider, runtime } from "@pulumi/pulumi";
import { messageOf } from "../../../lib/errors";
import { isMap, type Properties } from "../resource";
import { backendOf } from "./backends";
import { namingInputs, routeOf } from "./shapes";

// A stand-in for pulumi-resource-azure-native, with those of its habits that a program must allow for.

/** As in the real one, nothing in a VM is among them: a new image or custom data is planned as an update. */
const REPLACING = ["location", "source", "principalId"];

const kindOf = (urn: string): string => urn.split("::")[2]!.split(":").at(-1)!;

function reveal<T>(value: T): T {
  if (Array.isArray(value)) return value.map(reveal) as T;
  if (runtime.isRpcSecret(value)) return reveal(runtime.unwrapRpcSecret(value) as T);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, reveal(item)])) as T;
}

async function write(urn: string, id: string, inputs: Properties): Promise<Properties> {
  const backend = backendOf(kindOf(urn));
  try {
    await backend.write(id, reveal(inputs));
    return { ...(await backend.read(id)), __inputs: inputs };
  } catch (error) {
    // A resource that failed to provision exists, and goes into the state.
    const live = await backend.read(id);
    throw Object.assign(
      error as Error,
      live && { id, properties: { ...live, __inputs: inputs }, reasons: [messageOf(error)] },
    );
  }
}

const azureNative: provider.Provider = {
  version: (require("@pulumi/azure-native/package.json") as { version: string }).version,

  // With no verdict the engine compares the inputs itself.
  diff(_id, urn, { __inputs }: Properties, inputs: Properties) {
    // An adopted resource has no copy of its inputs. The real plugin is sent them, and this SDK does not pass them on.
    if (!__inputs) return Promise.resolve({});
    const [before, after] = [reveal(__inputs as Properties), reveal(inputs)];
    const keys = [...namingInputs(kindOf(urn)), ...REPLACING];
    const replaces = keys.filter((key) => !isDeepStrictEqual(before[key], after[key]));
    return Promise.resolve(replaces.length > 0 ? { changes: true, replaces, deleteBeforeReplace: true } : {});
  },

  async create(urn, inputs: Properties) {
    const names = reveal(inputs) as Record<string, string | undefined>;
    const id = routeOf(kindOf(urn)).replace(/:(\w+)/g, (_, key: string) => names[key] ?? randomUUID());
    if (await backendOf(kindOf(urn)).read(id)) throw new Error(`cannot create already existing resource '${id}'`);
    return { id, outs: await write(urn, id, inputs) };
  },

  update: async (id, urn, _state, inputs: Properties) => ({ outs: await write(urn, id, inputs) }),

  // What has changed in Azure is copied into the inputs, so that the next update reverts it.
  async read(id, urn, state: Properties) {
    const live = await backendOf(kindOf(urn)).read(id);
    if (!live) return { id: "", props: {} };
    if (!state.__inputs) return { id, props: live };
    const current = ([key, given]: [string, unknown]): [string, unknown] => [
      key,
      isDeepStrictEqual(live[key], state[key]) ? given : (live[key] ?? null),
    ];
    const inputs = Object.fromEntries(Object.entries(state.__inputs as Properties).map(current));
    return { id, props: { ...live, __inputs: inputs }, inputs };
  },

  delete: async (id, urn) => void (await backendOf(kindOf(urn)).remove(id)),
};

void provider.main(azureNative, process.argv.slice(2));
