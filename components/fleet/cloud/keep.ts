import type { Env } from "../../../lib/process";
import type { Keeper } from "../directory";
import type { Thing } from "./adapter";
import { chosenIn } from "./choices";
import { claimIn } from "./claim";
import type { Cloud } from "./cloud";
import { connect } from "./connection";
import type { CloudPlan } from "./plan";
import { TAG, timeTag, VM_TAG, type Tags } from "./tags";
import { fleetId } from "./things";

const AT_ONCE = 16;

/** Keeps a fleet by moving the expiry in its tags, and leaves the state alone. No key is stored in the cloud. */
export function fleetKeeper(cloud: Cloud, plan: CloudPlan, env: Env): Keeper {
  return {
    async keep({ until, state }) {
      const claim = claimIn(cloud, state);
      if (!claim) return undefined;
      const [connection, own] = [connect(cloud, claim.place, env), { [TAG.holder]: claim.marks.holder }];
      const running = (await connection.vms(own)).map(({ tags }) => tags[VM_TAG.host]);
      const hosts = plan.hosts.map(({ name }) => name).filter((name) => running.includes(name));
      if (hosts.length === 0) return undefined;
      await tagAll(await connection.things(own), { [TAG.expires]: timeTag(until.getTime()), [TAG.kept]: "true" });
      const where = { name: claim.fleet, namespace: claim.place.namespace, id: fleetId(claim.marks.holder) };
      return { ...where, hosts, isWhole: true, hasLongLived: false, hasKey: false };
    },

    async reclaim(state) {
      const [claim, chosen] = [claimIn(cloud, state), chosenIn(cloud, state)];
      if (!claim || !chosen) return false;
      const [connection, own] = [connect(cloud, claim.place, env), { [TAG.holder]: claim.marks.holder }];
      if (!(await connection.vms(own)).some(({ tags }) => tags[TAG.kept] === "true")) return false;
      // A stored time that has passed would end the VMs before the update has set a new one.
      const expiry = Date.parse(chosen.expires) <= Date.now() ? undefined : { [TAG.expires]: chosen.expires };
      await tagAll(await connection.things(own), { ...expiry, [TAG.kept]: "false" });
      return true;
    },
  };
}

async function tagAll(things: Thing[], tags: Tags): Promise<void> {
  for (let i = 0; i < things.length; i += AT_ONCE)
    await Promise.all(things.slice(i, i + AT_ONCE).map((thing) => thing.addTags(tags)));
}
