import fc from "fast-check";
import { utils } from "ssh2";
import { parse } from "yaml";
import { bootData } from "../../../components/platforms/kubevirt/manifests";
import { deriveKeyPair, readKeyPair } from "../../../lib/ssh-keys";
import { fleetOf, IMAGE, load } from "../../support/specs";

const hostKey = deriveKeyPair("seed", "host");
const scratchDisks = [{ name: "a-name-longer-than-twenty", size: "1Gi", mountPath: "/var/my-data" }];

function boot(machine: object, defaults: object = {}) {
  const {
    name,
    machine: resolved,
    objects,
  } = load(fleetOf({ node: machine }, { defaults: { image: IMAGE, ...defaults } })).plan.hosts[0]!;
  const serial = (objects.manifest.spec as any).domain.devices.disks[2]?.serial;
  return {
    serial,
    text: bootData(name, resolved, { user: "muster", publicKey: "ssh-ed25519 LOGIN" }, hostKey).userdata!,
  };
}

test("a cloud-config keeps muster's entries, the fleet's and the machine's", () => {
  const own =
    "#cloud-config\nusers: [default, { name: muster, shell: /bin/zsh, ssh_authorized_keys: [mine] }]\npackages: [git]\nssh_pwauth: no\nx: [y, 2024-01-01]\nmounts: [[tmpfs, /t]]";
  const { text, serial } = boot({ scratchDisks, cloudInit: own }, { cloudInit: { packages: ["curl"] } });
  const device = `/dev/disk/by-id/virtio-${serial}`;
  expect(serial.length).toBeLessThanOrEqual(20);
  expect(text).toMatch(/^#cloud-config\n/);
  expect(parse(text, { version: "1.1" })).toEqual({
    users: [
      {
        name: "muster",
        shell: "/bin/zsh",
        sudo: "ALL=(ALL) NOPASSWD:ALL",
        ssh_authorized_keys: ["ssh-ed25519 LOGIN", "mine"],
      },
      "default",
    ],
    packages: ["curl", "git"],
    ssh_pwauth: false,
    x: ["y", "2024-01-01"],
    ssh_keys: { ed25519_private: hostKey.privateKey, ed25519_public: hostKey.publicKey },
    fs_setup: [{ device, filesystem: "ext4", partition: "any" }],
    mounts: [
      [device, "/var/my-data", "ext4", "defaults,nofail", "0", "2"],
      ["tmpfs", "/t"],
    ],
  });
});

test("any text stays the same text in a cloud-config", () => {
  const texts = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("no", "0777", "1:30", "a\u0085b", "{{ x }}\n"));
  const property = fc.property(texts, (content) => {
    const { name, machine } = load(fleetOf({ node: {} })).plan.hosts[0]!;
    const { userdata } = bootData(
      name,
      { ...machine, bootConfigs: [{ content }] },
      { user: "u", publicKey: "k" },
      hostKey,
    );
    expect(userdata).not.toMatch(/[\u007f-\u009f]/);
    expect(parse(userdata!, { version: "1.1" }).content).toBe(content);
  });
  fc.assert(property, { seed: 1 });
});

test("an Ignition config keeps the user's version and entries, and mounts the disk after boot", () => {
  const ignition = {
    ignition: { version: "3.4.0" },
    passwd: { users: [{ name: "muster", groups: ["docker"] }] },
    storage: { files: [{ path: "/etc/hostname", mode: "0600" }] },
  };
  const config = JSON.parse(boot({ scratchDisks, ignition }, { cloudInit: { packages: ["curl"] } }).text);
  expect(Object.keys(config).sort()).toEqual(["ignition", "passwd", "storage", "systemd"]);
  expect(config.ignition.version).toBe("3.4.0");
  expect(config.passwd.users).toEqual([
    { name: "muster", groups: ["docker"], sshAuthorizedKeys: ["ssh-ed25519 LOGIN"] },
  ]);
  expect(config.storage.files.filter(({ path }: any) => path === "/etc/hostname")).toEqual([
    { path: "/etc/hostname", mode: 384 },
  ]);
  expect(config.systemd.units).toEqual([
    { name: "var-my\\x2ddata.mount", enabled: true, contents: expect.stringContaining("Where=/var/my-data") },
  ]);
});

test("derived keys are whole, stable and distinct", () => {
  const pairs = Array.from({ length: 600 }, (_, i) => deriveKeyPair("seed", `host ${i}`));
  expect(new Set(pairs.map(({ publicKey }) => publicKey)).size).toBe(600);
  for (const { privateKey, publicKey } of pairs) {
    const [secret, open] = [utils.parseKey(privateKey), utils.parseKey(publicKey)] as any[];
    expect(open.verify("text", secret.sign("text"))).toBe(true);
  }
  // Running VMs hold keys that were derived this way.
  expect(hostKey.publicKey).toBe("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICTtSJ9rU91x6WqK9n0BbMmeTjvUwPJgDITx8vvyn5N6");
});

test("a user's key is tidied, or refused with the reason", () => {
  expect(readKeyPair(hostKey.privateKey.trim().replaceAll("\n", "\r\n"))).toEqual(hostKey);
  expect(readKeyPair(hostKey.publicKey)).toMatch(/is a public key/);
  const locked = utils.generateKeyPairSync("ecdsa", { bits: 256, passphrase: "p", cipher: "aes256-cbc", rounds: 1 });
  expect(readKeyPair(locked.private)).toMatch(/has a passphrase/);
});
