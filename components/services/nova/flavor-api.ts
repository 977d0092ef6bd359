import { randomUUID } from "node:crypto";
import { MusterError } from "../../../lib/errors";
import type { ComputeClient } from "./compute-client";
import type { LiveFlavor, Target } from "./flavor-changes";

interface WireFlavor extends Pick<LiveFlavor, "id" | "name" | "vcpus" | "ram" | "disk"> {
  "OS-FLV-EXT-DATA:ephemeral": number;
  "os-flavor-access:is_public": boolean;
  /** Empty text for none. */
  swap: number | "";
  rxtx_factor: number | "";
  description: string | null;
  extra_specs?: Record<string, string>;
}

/** Nova's calls for flavors. Each is idempotent, since a request whose reply is lost is sent again. */
export class FlavorApi {
  constructor(private readonly client: ComputeClient) {}

  async list(): Promise<LiveFlavor[]> {
    // Without this filter, private flavors are hidden even from an administrator.
    return (await this.client.list<WireFlavor>("/flavors/detail", "flavors", { is_public: "None" })).map(fromWire);
  }

  async create(target: Target): Promise<LiveFlavor> {
    const flavor = toWire({ ...target, id: target.id ?? randomUUID() });
    const reply = await this.client.call<{ flavor: WireFlavor }>("POST", "/flavors", {
      body: { flavor },
      tolerate: [409],
    });
    if (reply) return fromWire(reply.flavor);
    // The id is muster's choice, so it shows whether an earlier try got through.
    const found = (await this.list()).find(({ id, name }) => id === flavor.id && name === flavor.name);
    if (found) return found;
    throw new MusterError(
      `Nova refused the flavor ${target.name}: its name or id is taken, by one that is new or differs only in capitals.`,
    );
  }

  async remove({ id }: Pick<LiveFlavor, "id">): Promise<void> {
    await this.client.call("DELETE", pathOf(id), { tolerate: [404] });
  }

  /** Changes what can change in place. */
  async edit(live: LiveFlavor, { description, extraSpecs }: Target): Promise<void> {
    const path = pathOf(live.id);
    if (description !== live.description) {
      await this.client.call("PUT", path, { body: { flavor: { description: description || null } } });
    }
    if (Object.entries(extraSpecs).some(([key, value]) => live.extraSpecs[key] !== value)) {
      await this.client.call("POST", `${path}/os-extra_specs`, { body: { extra_specs: extraSpecs } });
    }
    for (const key of Object.keys(live.extraSpecs).filter((it) => !Object.hasOwn(extraSpecs, it))) {
      await this.client.call("DELETE", `${path}/os-extra_specs/${encodeURIComponent(key)}`, { tolerate: [404] });
    }
  }

  /** The projects that may use a private flavor. */
  async projectsOf({ id }: LiveFlavor): Promise<string[]> {
    type Access = { flavor_access: { tenant_id: string }[] };
    const reply = await this.client.call<Access>("GET", `${pathOf(id)}/os-flavor-access`);
    return reply?.flavor_access.map((entry) => entry.tenant_id) ?? [];
  }

  async grant({ id }: LiveFlavor, tenant: string): Promise<void> {
    // 400 is for a project that has been deleted since.
    await this.client.call("POST", `${pathOf(id)}/action`, {
      body: { addTenantAccess: { tenant } },
      tolerate: [400, 409],
    });
  }
}

function pathOf(id: string): string {
  return `/flavors/${encodeURIComponent(id)}`;
}

function fromWire(wire: WireFlavor): LiveFlavor {
  const { id, name, vcpus, ram, disk } = wire;
  return {
    ...{ id, name, vcpus, ram, disk },
    ephemeral: wire["OS-FLV-EXT-DATA:ephemeral"],
    swap: wire.swap || 0,
    isPublic: wire["os-flavor-access:is_public"],
    rxtxFactor: wire.rxtx_factor || 1,
    description: wire.description ?? "",
    extraSpecs: wire.extra_specs ?? {},
  };
}

function toWire(flavor: LiveFlavor): WireFlavor {
  const { id, name, vcpus, ram, disk, swap } = flavor;
  return {
    ...{ id, name, vcpus, ram, disk, swap },
    "OS-FLV-EXT-DATA:ephemeral": flavor.ephemeral,
    "os-flavor-access:is_public": flavor.isPublic,
    rxtx_factor: flavor.rxtxFactor,
    description: flavor.description || null,
  };
}
