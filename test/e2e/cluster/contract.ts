import { readdirSync, rmSync } from "node:fs";
import { playInstall } from "../../../sandbox/openshift/install";
import type { SandboxOptions } from "../../../sandbox/sandbox";
import { infraIdOf, type Install, type InstallNames } from "../../support/assets";
import { ok } from "../../support/program";
import { useOwnSandbox, type Job } from "../support/job";
import { TestCluster } from "./cluster";

/** What the contract must know of one platform. It looks at the platform itself, never at muster's state. */
export interface PlatformFixture {
  /** The file in examples/. */
  example: string;
  /** What the installer would write. The main cluster has the newer naming, and its neighbour the older. */
  install(names: InstallNames, job: Job): Install | Promise<Install>;
  /** Each name that the cluster's machines and machine sets look up, as `assets.install` has it, and whether it exists. */
  lookedUp(cluster: TestCluster): Promise<Record<string, boolean>>;
  /** What the sandbox must have beside its defaults. */
  sandbox?: Partial<SandboxOptions>;
  /** Adjusts a new job, and returns a merge patch for the example. The two clusters must share what clusters can. */
  prepare?(job: Job, role: "main" | "neighbour"): object | Promise<object>;
  /** Everything of this cluster that exists, by a name that holds "bootstrap" for that stage, with a version. */
  objects(cluster: TestCluster): Promise<Record<string, string>>;
  /** The Ignition config that a host's machine was given, after following any pointer. */
  bootedWith(cluster: TestCluster, host: string): Promise<string | undefined>;
  /** Deletes the bootstrap machine behind muster's back. */
  loseBootstrapMachine(cluster: TestCluster): Promise<void>;
  /** A merge patch for the spec that the control-plane machines would not survive. */
  harmfulChange: object;
  /** Creates something with the cluster's mark, as the running cluster would, and returns what sweep calls it. */
  addMarked(cluster: TestCluster): Promise<string>;
  /** Secrets beside the Ignition, such as a token. */
  secrets?(cluster: TestCluster): string[];
  /** Resolves once the neighbour's access to its Ignition has expired. */
  windowPassed?(neighbour: TestCluster): Promise<void>;
  /** Further checks while the bootstrap stage exists. What it returns runs once the stage has been removed. */
  whileBootstrapping?(cluster: TestCluster): Promise<(() => Promise<void>) | void>;
}

const STAGES = ["VnetStage", "BootstrapStage", "ClusterStage"];

/** The promises that hold on every platform, as one cluster's life beside a neighbour's. The tests run in order. Returns the sandbox's maker of jobs, for further tests. */
export function clusterContract(platform: PlatformFixture) {
  const newJob = useOwnSandbox(platform.sandbox);
  let main: TestCluster;
  let neighbour: TestCluster;
  let previewed: string;
  let afterRemoval: (() => Promise<void>) | void;
  const hosts = (cluster: TestCluster, ...names: string[]) => names.map((name) => `${cluster.infraId}-${name}`);
  const group = (name: string) => Object.keys(main.job.inventory().all.children[name].hosts);

  beforeAll(async () => {
    const create = async (role: "main" | "neighbour") => {
      const job = await newJob({ pod: false });
      const changes = await platform.prepare?.(job, role);
      const names = {
        clusterName: role,
        infraId: infraIdOf(role),
        naming: role === "main" ? "newer" : "older",
      } as const;
      return new TestCluster(job, platform.example, role, changes, await platform.install(names, job));
    };
    [main, neighbour] = [await create("main"), await create("neighbour")];
  });

  test("a preview on an empty account creates nothing", async () => {
    previewed = (await ok(main.muster("preview"))).stdout;
    expect(await platform.objects(main)).toEqual({});
  });

  test("up creates what the preview listed, stage after stage", async () => {
    await ok(main.muster("up"));
    const created = main.resources().filter(({ custom, type }) => custom && !type.startsWith("pulumi:"));
    expect(previewed).toContain(`\n${created.length} to create.`);
    const times = STAGES.map((stage) =>
      created.filter(({ urn }) => urn.includes(`:${stage}$`)).map((resource) => Date.parse(resource.created)),
    );
    expect(times.map((stage) => stage.length > 0)).toEqual([true, true, true]);
    expect(Math.max(...times[0]!)).toBeLessThanOrEqual(Math.min(...times[1]!));
    expect(Math.max(...times[1]!)).toBeLessThanOrEqual(Math.min(...times[2]!));
  });

  test("the outputs and the inventory are complete, and each machine has its Ignition", async () => {
    const masters = hosts(main, "master-0", "master-1", "master-2");
    expect([group("bootstrap"), group("masters")]).toEqual([hosts(main, "bootstrap"), masters]);
    const addresses = Object.values(main.job.addresses());
    expect(addresses).toEqual(Array(4).fill(expect.stringMatching(/^127\./)));
    expect(new Set(addresses).size).toBe(4);
    const listed = await ok(main.job.ansible("masters", "--list-hosts"));
    expect(listed.stdout.match(/\S+-master-\d/g)).toEqual(masters);

    const { apiUrl, internalApiUrl, ids, inventory } = main.outputs();
    expect(apiUrl).toBe("https://api.main.example.com:6443");
    expect(internalApiUrl).toBe("https://api-int.main.example.com:6443");
    expect(inventory).toEqual(main.job.inventory());
    for (const stage of ["vnet", "bootstrap", "cluster"]) expect(Object.keys(ids[stage])).not.toEqual([]);

    expect(await platform.bootedWith(main, `${main.infraId}-bootstrap`)).toBe(main.assets.bootstrapIgnition);
    for (const host of masters) expect(await platform.bootedWith(main, host)).toBe(main.assets.masterIgnition);
    afterRemoval = await platform.whileBootstrapping?.(main);
  });

  test("a second up changes nothing, also after the window has passed", async () => {
    await ok(neighbour.muster("up"));
    await platform.windowPassed?.(neighbour);
    const before = await platform.objects(neighbour);
    expect((await ok(neighbour.muster("up"))).stderr).not.toMatch(/created|updated|replaced|deleted/);
    expect(await platform.objects(neighbour)).toEqual(before);
  });

  test("every name that the assets look up exists, in the older and the newer naming", async () => {
    for (const cluster of [main, neighbour]) {
      const names = Object.entries(await platform.lookedUp(cluster));
      expect(names).not.toEqual([]);
      expect(names.filter(([, exists]) => !exists)).toEqual([]);
    }
  });

  test("a bootstrap machine that is created again can still get its Ignition", async () => {
    const host = `${neighbour.infraId}-bootstrap`;
    await platform.loseBootstrapMachine(neighbour);
    expect(await platform.bootedWith(neighbour, host)).toBeUndefined();
    await ok(neighbour.muster("up"));
    expect(await platform.bootedWith(neighbour, host)).toBe(neighbour.assets.bootstrapIgnition);
  });

  test("a change that would replace a control-plane machine is refused", async () => {
    const [before, spec] = [await platform.objects(main), main.job.read("cluster.yaml")];
    main.edit(platform.harmfulChange);
    const refused = await main.muster("up");
    main.job.write("cluster.yaml", spec);
    expect(refused.stderr).toMatch(/cluster\.yaml:\d+: \S+: changed from .* control-plane machines would not survive/);
    expect(refused.status).toBe(2);
    expect(main.outputs().memory).toMatchObject({ masters: 3 });
    expect(await platform.objects(main)).toEqual(before);
  });

  test("no state, log or preview holds a secret in plain text", () => {
    for (const cluster of [main, neighbour]) {
      const files = readdirSync(cluster.job.path(".muster"), { recursive: true, withFileTypes: true });
      const texts = files
        .filter((file) => file.isFile())
        .map((file) => cluster.job.read(`${file.parentPath.slice(cluster.job.folder.length)}/${file.name}`));
      // Whatever looks like base64 is searched in its decoded form too.
      const plain = [...texts, cluster.log].join("\n");
      const decoded = plain.match(/[A-Za-z0-9+/]{40,}/g)!.map((text) => Buffer.from(text, "base64").toString("latin1"));
      const everything = [plain, ...decoded].join("\n");
      expect(everything).toContain(`${cluster.infraId}-master-0`);
      const secrets = [...cluster.assets.secrets, ...(platform.secrets?.(cluster) ?? [])];
      expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
    }
  });

  test("--wait install removes the bootstrap stage and nothing else once etcd lets it go, and ends with the console", async () => {
    const before = await platform.objects(main);
    const running = main.start("up", "--wait", "install");
    await running.printed(/bootstrap is not complete|error:/);
    await playInstall(main.job.admin, "bootstrapped");
    await running.printed(/etcd has not yet removed|error:/);
    expect(await platform.objects(main)).toEqual(before);
    await playInstall(main.job.admin, "etcd-released");
    await running.printed(/the install is not complete|error:/);
    await playInstall(main.job.admin, "complete");
    expect((await ok(running.result)).stderr).toContain("https://console-openshift-console.apps.main.example.com");

    const kept = Object.entries(before).filter(([name]) => !name.includes("bootstrap"));
    expect(kept.length).toBeLessThan(Object.keys(before).length);
    expect(await platform.objects(main)).toEqual(Object.fromEntries(kept));
    expect([group("bootstrap"), group("masters").length, main.outputs().ids.bootstrap]).toEqual([[], 3, {}]);
    await afterRemoval?.();
  });

  test("a later up does not bring it back, and needs no bootstrap.ign", async () => {
    const before = await platform.objects(main);
    rmSync(main.job.path("assets/bootstrap.ign"));
    await ok(main.muster("up"));
    expect(await platform.objects(main)).toEqual(before);
  });

  test("run leaves a cluster that was there, and protect refuses down until it is taken out", async () => {
    const [before, spec] = [await platform.objects(main), main.job.read("cluster.yaml")];
    expect((await ok(main.muster("run", "--", "true"))).stderr).toContain("were there before this run, and stay");
    main.job.write("cluster.yaml", `${spec}protect: true\n`);
    await ok(main.muster("up"));
    expect(main.resources().filter(({ protect }) => protect)).not.toEqual([]);
    expect(await main.muster("down")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("has protect: true"),
    });
    main.job.write("cluster.yaml", spec);
    expect(await platform.objects(main)).toEqual(before);
  });

  test("sweep and down take what the cluster added, leave nothing, and do not touch the neighbour", async () => {
    const [added, neighbours] = [await platform.addMarked(main), await platform.addMarked(neighbour)];
    const [own, others] = [await platform.objects(main), await platform.objects(neighbour)];
    const { stdout } = await ok(main.muster("sweep"));
    expect(stdout).toContain(added);
    expect(stdout).not.toContain(neighbours);
    expect(await platform.objects(main)).toEqual(own);

    await ok(main.muster("down"));
    expect(await platform.objects(main)).toEqual({});
    expect(main.job.has(".muster/out/inventory.json")).toBe(false);

    await platform.addMarked(main);
    rmSync(main.job.path(".muster"), { recursive: true });
    expect((await ok(main.muster("sweep", "--yes"))).stdout).toContain(added);
    expect(await platform.objects(main)).toEqual({});
    expect(await platform.objects(neighbour)).toEqual(others);
  });

  return newJob;
}
