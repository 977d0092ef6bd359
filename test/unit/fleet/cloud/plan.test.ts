import { parse } from "yaml";
import { cloudUserData } from "../../../../components/fleet/cloud/boot";
import { vmName } from "../../../../components/fleet/cloud/marking";
import type { CloudPlan } from "../../../../components/fleet/cloud/plan";
import { readAccess } from "../../../../sandbox/kubevirt/boot-data";
import { fakeCloud, GI } from "./fake-cloud";

const { cloud, load } = fakeCloud({ bootScript: "echo booted\n" });
const planOf = (settings?: object, env?: object) => load(settings, env).plan as CloudPlan;

test("a machine's request has the defaults, and its own section's keys win one by one", () => {
  const defaults = { image: "linux", spot: true, fake: { zone: "a", rootDisk: "20G" } };
  const db = { cpu: { cores: 2, sockets: 2 }, fake: { zone: "b" }, scratchDisks: [{ name: "data", size: "1500Mi" }] };
  expect(planOf({ defaults, machines: { db } }).hosts[0]!.machine.request).toEqual({
    ...{ image: "linux", cpus: 4, memoryBytes: 2 * GI, rootDiskGiB: 19, spot: true, settings: { zone: "b" } },
    scratchDisks: [{ name: "data", sizeGiB: 2 }],
  });
});

test.each([
  [{}, 12 * 3600],
  [{ ttl: "90m" }, 5400],
  [{ ttl: "never" }, undefined],
  [{ protect: true }, undefined],
])("%j lives for %s seconds", (settings, seconds) => expect(planOf(settings).ttlSeconds).toBe(seconds));

test("the firewall has every host's port, and the ranges in the form that a cloud stores", () => {
  const allow = ["203.0.113.7", "2001:DB8:0:0::/32", "::1", "0.0.0.0/0", "203.0.113.7/32"];
  expect(planOf({ ssh: { allow }, machines: { db: { ssh: { port: 2222 } }, app: {} } }).firewall).toEqual({
    ports: [22, 2222],
    allow: ["203.0.113.7/32", "2001:db8::/32", "::1/128", "0.0.0.0/0"],
  });
  expect(planOf({ ssh: {} }, { MUSTER_SSH_ALLOW: "10.1.0.0/16, 10.2.0.0/16" }).firewall.allow).toHaveLength(2);
  expect(planOf({}, { MUSTER_SSH_ALLOW: "0.0.0.0/0" }).firewall.allow).toEqual(["10.0.0.0/8"]);
  expect(planOf({ ssh: {}, fake: { group: "theirs" } }).firewall).toEqual({ ports: [], allow: [] });
});

test.each([
  [{ ssh: {} }, /ssh.allow: is missing.*MUSTER_SSH_ALLOW/],
  [{ ssh: { allow: [] } }, /ssh.allow: is empty/],
  [{ ssh: { allow: ["office"] } }, /ssh.allow\[0\]: "office" is not a CIDR range/],
  [{ ssh: { allow: ["10.0.0.0/33"] } }, /is not a CIDR range/],
  [{ ssh: { allow: ["203.0.113.7/24"] } }, /write 203.0.113.0\/24 for the range, or 203.0.113.7\/32/],
  [{ defaults: {} }, /machines.db.image: is missing/],
  [{ defaults: { image: "linux", networkData: "version: 2" } }, /defaults.networkData: is not available on fake/],
  [{ defaults: { image: "linux", fake: { rootDisk: "40" } } }, /defaults.fake.rootDisk: "40" has no unit/],
  [
    { machines: { db: { cloudInit: { runcmd: ["x".repeat(8000)] } } } },
    /machines.db.cloudInit: .* more user data than the 8000/,
  ],
])("a spec is refused (%#)", (settings, fault) => expect(() => load(settings)).toThrow(fault));

describe("user data", () => {
  const render = (db: object) => {
    const { machine } = planOf({ machines: { db } }).hosts[0]!;
    return cloudUserData(cloud, "db-0", machine, { user: "muster", publicKey: "KEY" }, { seed: "seed", version: 2 });
  };

  test("names the guest, mounts scratch disks by their place, and runs the cloud's script before the user's", () => {
    const scratchDisks = [
      { name: "raw", size: "1Gi" },
      { name: "data", size: "1Gi", mountPath: "/data" },
    ];
    expect(parse(render({ scratchDisks, cloudInit: { bootcmd: ["own"] } }))).toMatchObject({
      hostname: "db-0",
      bootcmd: [["sh", "-c", "echo booted\n"], "own"],
      fs_setup: [{ device: "/dev/scratch1" }],
    });
    expect(parse(render({ cloudInit: { hostname: "mine" } })).hostname).toBe("mine");
  });

  test.each([
    [{ cloudInit: "#!/bin/sh\necho own\n" }, /cloud-boothook.*echo booted.*echo own.*hostname.*db-0/s],
    [{ bootFormat: "ignition" }, /\/etc\/muster\/boot.sh.*muster-boot.service/],
  ])("%j has the script too, and still lets muster in", (db, pattern) => {
    const text = render(db);
    expect([text, readAccess(text, true).authorizedKeys.get("muster")]).toEqual([
      expect.stringMatching(pattern),
      ["KEY"],
    ]);
  });

  test("is empty for an image with its own way in", () => expect(render({ bootFormat: "none" })).toBe(""));
});

describe("a VM's name", () => {
  const nameOf = (db: object = {}, rest: object = {}, { image = "image-1", size = "small", holder = "own" } = {}) => {
    const plan = planOf({ machines: { db }, ...rest });
    const choice = { image: { id: image }, size: { name: size, cpus: 2, memoryBytes: GI } };
    return vmName(plan, { holder, origin: "", created: "" }, plan.hosts[0]!, choice);
  };

  test("stays for what the VM is not made from", () => {
    const same = [nameOf({ groups: ["a"], vars: { a: 1 }, cpu: 2, ready: "login" }), nameOf({}, { ttl: "1h" })];
    expect(same).toEqual([nameOf(), nameOf()]);
  });

  test("differs for each thing that it is made from", () => {
    const machines = [{ spot: true }, { fake: { zone: "b" } }, { fake: { rootDisk: "9Gi" } }, { ssh: { user: "x" } }];
    const further = [{ cloudInit: { runcmd: ["x"] } }, { scratchDisks: [{ name: "a", size: "1Gi" }] }, {}];
    const names = [
      ...[...machines, ...further].map((db) => nameOf(db)),
      ...[{ image: "image-2" }, { size: "large" }, { holder: "other" }].map((chosen) => nameOf({}, {}, chosen)),
    ];
    expect(new Set(names).size).toBe(names.length);
  });

  test("is what stored fleets have, since another would replace their VMs", () =>
    expect(nameOf()).toBe("lab-db-0-896d4169"));
});
