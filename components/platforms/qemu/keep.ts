import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Keeper, StackLogin } from "../../fleet/directory";
import { loginKey } from "../../fleet/keys";
import { claimIn } from "./custody";
import { describeHost } from "./host";
import type { QemuPlan } from "./plan";
import { NAMESPACE } from "./removal";
import { amendFleet, listVms, readFleet, readRecord, writeRecord } from "./store";

const LOGIN_FILE = "login.json";

export type KeptLogin = Pick<StackLogin, "hosts"> & Partial<StackLogin>;

export function readKeptLogin(folder: string): KeptLogin | undefined {
  return readRecord<KeptLogin>(join(folder, LOGIN_FILE));
}

/** The supervisor reads the fleet's record when `run` ends, and leaves a kept fleet running. */
export function fleetKeeper(plan: QemuPlan): Keeper {
  return {
    keep({ until, state, mayStoreOwnKey }) {
      const claim = claimIn(state);
      const [record, vms] = claim ? [readFleet(claim.folder), listVms(claim.folder)] : [undefined, []];
      if (!claim || !record || vms.length === 0) return Promise.resolve(undefined);
      const { folder, keySeed: seed, bootDataVersion: version } = claim;
      // The hosts' variables are left out, as they may hold passwords.
      const hosts = plan.hosts.flatMap((host) => {
        const vm = vms.find((it) => it.host === host.name);
        return vm ? [{ ...describeHost(plan, host, { ...vm, folder, port: 0 }, { seed, version }), vars: {} }] : [];
      });
      const hasKey = !plan.ssh.ownKey || mayStoreOwnKey;
      const sshPrivateKey = hasKey ? loginKey(plan, { seed, version }).privateKey : undefined;
      writeRecord(join(folder, LOGIN_FILE), { format: 1, hosts, sshPrivateKey });
      amendFleet(folder, { keptUntil: until.toISOString() });
      const which = { name: record.name, namespace: NAMESPACE, id: record.id, hosts: vms.map(({ host }) => host) };
      return Promise.resolve({ ...which, isWhole: true, hasLongLived: false, hasKey });
    },

    reclaim(state) {
      const folder = claimIn(state)?.folder;
      if (!folder || !readFleet(folder)?.keptUntil) return Promise.resolve(false);
      amendFleet(folder, { keptUntil: undefined });
      rmSync(join(folder, LOGIN_FILE), { force: true });
      return Promise.resolve(true);
    },
  };
}
