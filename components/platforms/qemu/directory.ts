import { badInput, MusterError } from "../../../lib/errors";
import { quote } from "../../../lib/faults";
import type { Env } from "../../../lib/process";
import type { StoredState } from "../../../lib/stored-state";
import type { FleetDirectory, FoundFleet, HostReport } from "../../fleet/directory";
import { claimIn, fleetsKnownTo } from "./custody";
import { readKeptLogin } from "./keep";
import { markedFleet, NAMESPACE } from "./removal";
import { requireSameMachine } from "./resources/claim";
import { restartVm } from "./restart";
import { expiryOf, listVms, readRun, vmFolder, type StoredFleet, type VmRecord } from "./store";
import { open, runningVms } from "./supervisor/client";
import { diagnose, LOOPBACK, type QemuHost } from "./watch";

export function isExpired({ record }: StoredFleet): boolean {
  return !record.isProtected && Date.parse(expiryOf(record) ?? "") <= Date.now();
}

export function qemuDirectory(env: Env): FleetDirectory {
  const fleetsIn = (namespace: string, states: StoredState[] = []): StoredFleet[] =>
    namespace === NAMESPACE ? fleetsKnownTo(env, states) : [];
  return {
    defaultNamespace: NAMESPACE,
    namespaceNoun: "place",
    list: (namespace, states = []) =>
      Promise.all(
        fleetsIn(namespace, states).map((fleet) =>
          foundFleet(
            fleet,
            states.find((it) => claimIn(it)?.folder === fleet.folder),
            env,
          ),
        ),
      ),
    fleetIn(state) {
      const claim = claimIn(state);
      return claim && { name: claim.name, namespace: NAMESPACE };
    },
    requireSameCluster(state) {
      const claim = claimIn(state);
      return Promise.resolve(claim && requireSameMachine(claim));
    },
    explainAbsence: () => Promise.resolve(undefined),
    findExpired: (namespace) => Promise.resolve(fleetsIn(namespace).filter(isExpired).map(markedFleet)),
  };
}

async function foundFleet(fleet: StoredFleet, state: StoredState | undefined, env: Env): Promise<FoundFleet> {
  const { folder, record } = fleet;
  const [vms, running] = [listVms(folder), await runningVms(folder)];
  const sum = (part: "cpus" | "memoryBytes"): number =>
    vms.reduce((total, vm) => total + (running[vm.instance] ? vm[part] : 0), 0);
  const vmOf = (host: string): VmRecord => {
    const vm = vms.find((it) => it.host === host);
    if (!vm) throw badInput(`The fleet ${record.name} has no host ${quote(host)}.`);
    return vm;
  };
  const reportOf = ({ host, instance }: VmRecord): HostReport => {
    const { state: found, cause, next = null, port } = diagnose(vmFolder(folder, instance), running[instance]);
    const whileRunning = found === "ready" ? "running" : found === "waiting" ? "waiting" : "failed";
    const address = port ? `${LOOPBACK}:${port}` : null;
    return { host, state: running[instance] ? whileRunning : "stopped", address, cause, next, vm: instance };
  };
  const { name, id, job = null, created, keptUntil, isProtected = false } = record;
  return {
    summary: {
      ...{ name, namespace: NAMESPACE, id, owner: null, job, created, expires: expiryOf(record) ?? null },
      ...{ kept: Boolean(keptUntil), protected: isProtected },
      ...{ hosts: vms.length, cpus: sum("cpus"), memoryBytes: sum("memoryBytes") },
    },
    hosts: vms.map(({ host }) => host),
    state,
    report: () => Promise.resolve(vms.map(reportOf)),
    loginTo(host, outputs) {
      const [{ instance }, login] = [vmOf(host), outputs ?? readKeptLogin(folder)];
      const known = (login?.hosts as QemuHost[] | undefined)?.find((it) => it.name === host);
      // Another program may have the port of a VM that has stopped.
      const port = running[instance] && readRun(vmFolder(folder, instance))?.port;
      const now = known && (port ? { ...known, port } : { ...known, address: "" });
      return Promise.resolve(now && { host: now, privateKey: login!.sshPrivateKey });
    },
    async openConsole(host) {
      const answer = await open(folder, { verb: "console", instance: vmOf(host).instance });
      if (answer && !answer.error) return answer.connection;
      answer?.connection.destroy();
      throw new MusterError(`${host} is not running, so it has no console. muster status says why.`);
    },
    restart: (host, options) => restartVm(folder, vmOf(host), options, env),
    planRemoval: () => Promise.resolve({ objects: [markedFleet(fleet)], lasting: [], staying: [] }),
  };
}
