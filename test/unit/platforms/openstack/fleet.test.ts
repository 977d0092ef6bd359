import { explainFailedVms } from "../../../../components/fleet/cloud/failed-vms";
import { disksOf } from "../../../../components/platforms/openstack/fleet/disks";
import { findNetwork } from "../../../../components/platforms/openstack/fleet/find-network";
import { sizesFor } from "../../../../components/platforms/openstack/fleet/flavors";
import { findImage } from "../../../../components/platforms/openstack/fleet/images";
import { isNoRoom, vmOf } from "../../../../components/platforms/openstack/fleet/servers";
import { descriptionOf, readNeutronTags } from "../../../../components/platforms/openstack/fleet/tags";
import { MusterError } from "../../../../lib/errors";
import { faultsOf, load } from "../../../support/specs";

const specOf = (openstack: object = {}, machine: object = {}) => ({
  kind: "fleet",
  platform: "openstack",
  ssh: { allow: ["203.0.113.0/24"] },
  openstack,
  machines: { a: { os: "debian-12", ...machine } },
});
const request = (rest: object = {}): any => ({ image: "x", scratchDisks: [], settings: {}, ...rest });

/** A client of the project "ours", which answers each list with these items. */
const clientWith = (lists: Record<string, object[]>): any => ({
  session: async () => ({ project: { id: "ours" } }),
  list: async (_service: string, _path: string, key: string) => lists[key] ?? [],
});

test.each([
  [{ subnet: "s" }, {}, "openstack.subnet: needs network"],
  [{ floatingIps: false }, {}, "openstack.floatingIps: is false, so nothing could reach"],
  [{ network: "n", cidr: "10.0.0.0/24" }, {}, "openstack.cidr: is for a network that muster makes"],
  [{ cidr: "10.0.0.7/24" }, {}, "write 10.0.0.0/24"],
  [{ dnsServers: ["dns.example"] }, {}, 'openstack.dnsServers[0]: "dns.example" is not an IPv4 address'],
  [{}, { spot: true }, "spot: OpenStack has no spot capacity"],
  [{}, { os: undefined, image: "os_distro=ubuntu,24.04" }, "is not a list of properties"],
  [{}, { cloudInit: { runcmd: ["x".repeat(49_000)] } }, "user data"],
])("%j with the machine %.60j is refused", (section, machine, fault) => {
  expect(faultsOf(specOf(section, machine))).toEqual([expect.stringContaining(fault)]);
});

test("a spec for several platforms can give up spot here, and groups of one's own need no ssh.allow", () => {
  const spec = { ...specOf({ securityGroups: ["ci"] }, { spot: true, openstack: { spot: false } }), ssh: undefined };
  expect(load(spec).running).toEqual(["a-0"]);
  expect(faultsOf({ ...specOf(), ssh: undefined })).toEqual([expect.stringContaining("ssh.allow")]);
});

describe("flavors", () => {
  const flavor = (name: string, rest: object = {}) => ({
    id: `${name}-id`,
    name,
    vcpus: 2,
    ram: 4096,
    disk: 20,
    ...rest,
  });
  const flavors = [
    flavor("diskless", { disk: 0 }),
    flavor("roomy", { disk: 80 }),
    flavor("plain"),
    flavor("gpu", { extra_specs: { "pci_passthrough:alias": "a100:1" } }),
    flavor("swapping", { swap: 1024 }),
    flavor("tiny", { ram: 256 }),
  ];
  const image = { id: "image", details: { minDiskGiB: 10, minRamMiB: 512 } };
  const scratchDisks = [{ name: "data", sizeGiB: 5 }];
  const names = (rest: object, hasVolumes = true) =>
    sizesFor(flavors, request(rest), image, hasVolumes).map(({ name }) => name);

  test("those that need no volume come first, and a GPU is only ever named", () => {
    expect(names({})).toEqual(["plain", "swapping", "roomy", "diskless"]);
    expect(names({ rootDiskGiB: 50, scratchDisks })).toEqual(["roomy", "diskless", "plain"]);
    expect(names({ rootDiskGiB: 50 }, false)).toEqual(["roomy"]);
    expect(names({ size: "gpu" })).toEqual(["gpu"]);
  });

  test("what cannot work is refused", () => {
    expect(() => names({ size: "tiny" })).toThrow("the image needs 512Mi");
    expect(() => names({ size: "swapping", scratchDisks })).toThrow("would take the device of a scratch disk");
    expect(() => names({ scratchDisks }, false)).toThrow("no block storage");
  });

  test("a server boots from a volume only if its flavor's disk is too small", () => {
    const disks = (diskGiB: number, rest: object = {}) => disksOf(request(rest), image, { diskGiB } as any);
    expect(disks(20, { rootDiskGiB: 20 })).toEqual({ imageId: "image" });
    const root = {
      sourceType: "image",
      destinationType: "volume",
      uuid: "image",
      bootIndex: 0,
      deleteOnTermination: true,
    };
    expect(disks(20, { rootDiskGiB: 50 })).toEqual({ blockDevices: [{ ...root, volumeSize: 50 }] });
    expect(disks(0)).toEqual({ blockDevices: [{ ...root, volumeSize: 20 }] });
  });
});

describe("images", () => {
  const image = (id: string, day: number, rest: object = {}) => ({
    ...{ id, status: "active", visibility: "public", min_disk: 0, min_ram: 0, created_at: `2030-01-0${day}T00:00:00Z` },
    ...rest,
  });
  const find = (images: object[], rest: object) => findImage(clientWith({ images }), request(rest));

  test("the newest with the properties wins, unless it is for another processor or another project's", async () => {
    const foreign = { visibility: "shared", owner: "theirs" };
    const images = [
      image("old", 1),
      image("new", 2),
      image("arm", 3, { architecture: "aarch64" }),
      image("x", 4, foreign),
    ];
    expect(await find(images, { image: "os_distro=debian" })).toMatchObject({ id: "new" });
  });

  test("a name that two have is refused, and so is a root disk that is too small", async () => {
    await expect(find([image("a", 1), image("b", 2)], { image: "debian" })).rejects.toThrow(/id of one: a .*, b /);
    const large = image("a", 1, { virtual_size: 10.5 * 2 ** 30 });
    await expect(find([large], { rootDiskGiB: 10 })).rejects.toThrow("needs 11Gi");
  });
});

describe("networks", () => {
  const network = (id: string, name: string, rest: object = {}) => ({
    id,
    name,
    project_id: "ours",
    subnets: ["s"],
    ...rest,
  });
  const external = (id: string, name: string, rest: object = {}) =>
    network(id, name, { "router:external": true, ...rest });
  const find = (networks: object[], settings: object = {}) => findNetwork(clientWith({ networks }), settings);

  test("a name means the project's own, and the external network is the only or the default one", async () => {
    const labs = [network("1", "lab", { project_id: "theirs" }), network("2", "lab")];
    expect(await find(labs, { network: "lab" })).toEqual({ networkId: "2" });
    const two = [external("3", "a"), external("4", "b", { is_default: true })];
    expect(await find(two)).toEqual({ externalId: "4", externalName: "b" });
  });

  test.each([
    [[network("1", "lab"), network("2", "lab")], { network: "lab" }, "Give the id of one: 1, 2"],
    [[network("1", "lab")], { network: "lap" }, "did you mean lab?"],
    [[network("1", "lab", { port_security_enabled: false })], { network: "lab" }, "securityGroups: []"],
    [[external("1", "a"), external("2", "b")], {}, "openstack.externalNetwork to one of: a, b"],
    [[external("1", "a"), network("2", "a")], {}, "The network 2 has the name of the external network"],
    [[], {}, "no external network"],
  ])("case %# is bad input", async (networks, settings, message) => {
    await expect(find(networks, settings)).rejects.toMatchObject({
      exitStatus: 2,
      message: expect.stringContaining(message),
    });
  });
});

test("what a kill left without tags is known by its description, and of two expiries the later counts", () => {
  const tags = { "muster-fleet": "f".repeat(63), "muster-holder": "abc", "muster-expires": "2030-01-01T00:00:00Z" };
  expect(readNeutronTags({ tags: [], description: descriptionOf(tags) })).toEqual(tags);
  const twice = ["muster-expires=never", "muster-fleet=f", "by-hand", "muster-expires=2030-01-01T00:00:00Z"];
  expect(readNeutronTags({ tags: twice })).toEqual({ "muster-fleet": "f", "muster-expires": "never" });
});

test("a server never gets the floating IP of another fleet's server with the same private address", () => {
  const metadata = { "muster-holder": "a", "muster-floating-ip": "true" };
  const server = {
    id: "1",
    name: "s",
    status: "ACTIVE",
    metadata,
    addresses: { n: [{ addr: "10.0.0.5", version: 4 }] },
  };
  const floating = (holder: string, address: string) => ({
    floating_ip_address: address,
    fixed_ip_address: "10.0.0.5",
    tags: ["muster-fleet=f", `muster-holder=${holder}`],
  });
  expect(vmOf(server, [floating("b", "192.0.2.2")]).address).toBeUndefined();
  expect(vmOf(server, [floating("b", "192.0.2.2"), floating("a", "192.0.2.1")]).address).toBe("192.0.2.1");
});

test("Nova's fault is added to the provider's error, which only says that the server is in error", async () => {
  const server = { id: "1", name: "s", status: "ERROR", metadata: { "muster-host": "a-0" } };
  const connection: any = { vmsNamed: async () => [vmOf({ ...server, fault: { message: "Build aborted" } }, [])] };
  expect(await explainFailedVms(connection, { fleet: "f" }, new MusterError("unexpected state"))).toMatchObject({
    message: "unexpected state\na-0 has failed: Build aborted",
    exitStatus: 1,
  });
});

test("only a lack of capacity or quota is no room", () => {
  const texts = [
    "No valid host was found. ",
    "Quota exceeded for cores",
    "Policy doesn't allow it",
    "Image is too large",
  ];
  expect(texts.map(isNoRoom)).toEqual([true, true, false, false]);
});
