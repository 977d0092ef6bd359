// What a fleet promises on every platform. The steps share one fleet, in order, so that each costs at most two updates.
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { mergePatch } from "../../../lib/merge";
import { ROOT } from "../../support/files";
import { launch, ok } from "../../support/program";
import { MUSTER } from "../support/job";

export interface Place {
  folder: string;
  env: Record<string, string | undefined>;
}

/** `fleet` is a fleet's name. Whatever is asked of the platform must be asked of its own API, and not of muster. */
export interface FleetFixture<Job extends Place = Place> {
  platform: string;
  /** An empty folder, and an environment that reaches the platform. Each must see what the others have made. */
  newJob(): Promise<Job>;
  /** A JSON merge patch for the spec, whose defaults are `{ os: "debian-12", cpu: 1, memory: "1Gi" }`. */
  spec?: object | (() => object);
  /** The VMs that exist and are not being deleted, as [host, id]. A VM that is made again has another id. */
  vms(job: Job, fleet: string): Promise<[host: string, id: string][]>;
  /** A name for each thing that the fleet has there: VMs, disks, ports, groups, networks and so on. */
  things(job: Job, fleet: string): Promise<string[]>;
  /** Removes a VM behind muster's back, and resolves once it is gone. */
  vanish(job: Job, fleet: string, host: string): Promise<unknown>;
  /** Leaves no room for the new VMs of this job's fleet. It may change `job.env`. Returns what undoes it, if needed. */
  fill(job: Job, fleet: string): Promise<(() => unknown) | void>;
  /** For each step. Default: Jest's. */
  timeoutSeconds?: number;
  /** Further checks of the fleet as it first came up, with the hosts db-0 and app-0. */
  afterUp?(job: Job, fleet: string): Promise<unknown>;
}

const MACHINES = { db: { groups: ["postgres"], vars: { motd: "{{ not a template }}" } }, app: {} };
const INVENTORY = ".muster/out/inventory.json";

export function fleetContract<Job extends Place>(fixture: FleetFixture<Job>) {
  const { platform, timeoutSeconds } = fixture;
  const base = `contract-${randomBytes(2).toString("hex")}`;
  const timeout = timeoutSeconds && timeoutSeconds * 1000;
  const step = (title: string, work: () => Promise<void>) => test(title, work, timeout);

  async function newFleet(name: string, machines: object, rest: object = {}) {
    const job = await fixture.newJob();
    const start = (...command: string[]) => launch(command, { cwd: job.folder, env: job.env });
    const fleet = {
      job,
      name,
      machines,
      start,
      path: (file: string) => join(job.folder, file),
      muster: (...args: string[]) => start(...MUSTER, ...args).result,
      up: () => ok(fleet.muster("up", "fleet.yaml")),
      vms: () => fixture.vms(job, name),
      things: async () => (await fixture.things(job, name)).sort(),
      inventory: () => JSON.parse(readFileSync(fleet.path(INVENTORY), "utf8")).all,
      write(now: object) {
        const defaults = { os: "debian-12", cpu: 1, memory: "1Gi" };
        const patch = typeof fixture.spec === "function" ? fixture.spec() : (fixture.spec ?? {});
        const spec = mergePatch({ kind: "fleet", platform, name, defaults, ...rest }, patch) as object;
        writeFileSync(fleet.path("fleet.yaml"), stringify({ ...spec, machines: (fleet.machines = now) }));
      },
      /** Each host has exactly one VM, is in the inventory, and answers as itself under its pinned key. Returns the ids. */
      async expectHosts(...hosts: string[]) {
        const vms = await fleet.vms();
        expect([Object.keys(fleet.inventory().hosts), vms.map(([host]) => host).sort()]).toEqual([
          hosts,
          hosts.toSorted(),
        ]);
        for (const host of hosts) {
          const ssh = start("ssh", "-F", ".muster/out/ssh/config", "-o", "BatchMode=yes", host, "hostname");
          expect((await ok(ssh.result)).stdout).toBe(`${host}\n`);
        }
        return Object.fromEntries(hosts.map((host) => vms.find(([it]) => it === host)!));
      },
    };
    fleet.write(machines);
    return fleet;
  }

  describe(`the fleet contract on ${platform}`, () => {
    type Fleet = Awaited<ReturnType<typeof newFleet>>;
    let fleet: Fleet;
    let ids: Record<string, string>;
    let neighbour: { fleet: Fleet; ids: Record<string, string>; things: string[] } | undefined;

    /** Runs `up`, and returns the hosts that got a new VM. */
    async function upAgain(hosts = Object.keys(ids)) {
      const before = ids;
      await fleet.up();
      ids = await fleet.expectHosts(...hosts);
      return hosts.filter((host) => ids[host] !== before[host]);
    }

    test(
      "up writes an inventory in which every host answers, and status finds the fleet",
      async () => {
        fleet = await newFleet(base, MACHINES);
        expect((await fleet.up()).stdout).toBe(`${fleet.path(INVENTORY)}\n`);
        ids = await fleet.expectHosts("db-0", "app-0");
        expect(Object.keys(fleet.inventory().children.postgres.hosts)).toEqual(["db-0"]);
        const reports = JSON.parse((await ok(fleet.muster("status", "--format=json"))).stdout);
        expect(reports.map(({ host, state }: any) => `${host} ${state}`).sort()).toEqual([
          "app-0 running",
          "db-0 running",
        ]);
        await fixture.afterUp?.(fleet.job, fleet.name);
      },
      timeout,
    );

    step("a real playbook runs on every host, and a variable stays text", async () => {
      const tasks = [{ "ansible.builtin.debug": { var: "motd" } }];
      writeFileSync(fleet.path("motd.yml"), stringify([{ hosts: "postgres", gather_facts: false, tasks }]));
      const playbooks = [join(ROOT, "examples", "playbook.yml"), "motd.yml"];
      const { stdout } = await ok(fleet.start("ansible-playbook", "-i", INVENTORY, ...playbooks).result);
      for (const text of ["db-0 answers", "app-0 answers", "{{ not a template }}"]) expect(stdout).toContain(text);
    });

    step("a neighbour with a similar name and the same host comes up beside it", async () => {
      const other = await newFleet(`${base}-b`, { db: {} });
      neighbour = { fleet: other, ids: {}, things: [] };
      await other.up();
      neighbour = { fleet: other, ids: await other.expectHosts("db-0"), things: await other.things() };
      expect(Object.fromEntries(await fleet.vms())).toEqual(ids);
    });

    step("a rerun changes nothing", async () => {
      const [inventory, things] = [fleet.inventory(), await fleet.things()];
      expect(await upAgain()).toEqual([]);
      expect([fleet.inventory(), await fleet.things()]).toEqual([inventory, things]);
      await ok(fleet.muster("preview", "fleet.yaml", "--expect-no-changes"));
    });

    step("an edit replaces only its VMs", async () => {
      const cloudInit = { write_files: [{ path: "/etc/edited", content: "yes" }] };
      fleet.write({ db: { ...MACHINES.db, vars: { edited: 1 } }, app: { cloudInit } });
      expect(await upAgain()).toEqual(["app-0"]);
      expect(fleet.inventory().hosts["db-0"].edited).toBe(1);
    });

    step("a VM that has vanished is made again, and the other stays", async () => {
      await fixture.vanish(fleet.job, fleet.name, "db-0");
      expect(await upAgain()).toEqual(["db-0"]);
    });

    step("no room gives exit status 75, starts no command and leaves nothing", async () => {
      const full = await newFleet(`${base}-full`, { big: {} }, { noRoomGrace: "1s" });
      const undo = await fixture.fill(full.job, full.name);
      const { status, stderr } = await full.muster("run", "fleet.yaml", "--", "touch", "started");
      await undo?.();
      expect([status, stderr]).toEqual([75, expect.stringMatching(/error: .*\broom\b/i)]);
      expect([[INVENTORY, "started"].map(full.path).filter(existsSync), await full.things()]).toEqual([[], []]);
    });

    step("after kill -9 there is no inventory, and a rerun gives exactly the fleet", async () => {
      const { machines } = fleet;
      // The host is never ready, so the command cannot end before it is killed.
      fleet.write({ ...machines, extra: { ready: { command: "false" } } });
      const { child, result } = fleet.start(...MUSTER, "up", "fleet.yaml");
      while (child.exitCode === null && !(await fleet.vms()).some(([host]) => host === "extra-0")) await sleep(500);
      child.kill("SIGKILL");
      const killed = await result;
      expect([killed.status ?? "killed", killed.stderr]).toEqual(["killed", expect.any(String)]);
      expect(existsSync(fleet.path(INVENTORY))).toBe(false);
      fleet.write({ ...machines, extra: {} });
      expect(await upAgain([...Object.keys(ids), "extra-0"])).toEqual(["extra-0"]);
    });

    step("with the state lost, list finds the fleet, and sweep removes it only with --yes", async () => {
      rmSync(fleet.path(".muster"), { recursive: true });
      const listed = JSON.parse((await ok(fleet.muster("list", `--platform=${platform}`, "--format=json"))).stdout);
      expect(listed.filter(({ name }: any) => name === fleet.name)).toEqual([
        expect.objectContaining({ platform, hosts: Object.keys(ids).length }),
      ]);
      expect((await ok(fleet.muster("sweep", "fleet.yaml"))).stdout).toContain("db-0");
      expect(Object.fromEntries(await fleet.vms())).toEqual(ids);
      await ok(fleet.muster("sweep", "fleet.yaml", "--yes"));
      expect(await fleet.things()).toEqual([]);
    });

    test(
      "down leaves nothing, and the neighbour was never touched",
      async () => {
        await ok(fleet.muster("down", "fleet.yaml"));
        expect([await fleet.things(), existsSync(fleet.path(INVENTORY))]).toEqual([[], false]);
        if (!neighbour) return;
        const other = neighbour.fleet;
        const found = await Promise.all([other.expectHosts("db-0"), other.things()]).finally(() =>
          ok(other.muster("down", "fleet.yaml")),
        );
        expect([found, await other.things()]).toEqual([[neighbour.ids, neighbour.things], []]);
      },
      timeout,
    );
  });
}
