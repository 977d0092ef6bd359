import { buildInventory, buildKnownHosts } from "../../../components/fleet/inventory/inventory";
import { pinningVars } from "../../../components/fleet/inventory/pinning";
import { pinnedHost } from "../../../components/fleet/keys";
import { faultsOf, fleetOf, load } from "../../support/specs";

function written(machines: object, rest: object = {}, env: object = {}) {
  const spec = load(fleetOf(machines, rest), env);
  const hosts = spec.plan.hosts.map((host) => pinnedHost(spec.plan, host, "127.0.0.9", "seed"));
  const inventory = buildInventory(hosts, (host) => pinningVars(host, { key: "key", knownHosts: "known" }));
  return { vars: inventory.all.hosts!, knownHosts: buildKnownHosts(hosts), items: (spec.render() as any).items };
}

test.each(["winrm", "psrp", "ansible.builtin.winrm"])("a host that connects by %s is as written", (plugin) => {
  const vars = { ansible_connection: plugin, ansible_port: 5986, ansible_user: "LAB\\Administrator" };
  const result = written({ linux: {}, win: { vars } });
  expect(result.vars["win-0"]).toEqual({ ansible_host: "127.0.0.9", ...vars });
  expect(result.knownHosts).toMatch(/^linux-0,.*\n$/);
});

test("a Windows host gets neither the fleet's user nor its SSH port, which would hide group_vars", () => {
  const { vars } = written({ win: { vars: { ansible_connection: "winrm" } } }, { ssh: { port: 2200 } });
  expect(vars["win-0"]).toEqual({ ansible_host: "127.0.0.9", ansible_connection: "winrm" });
});

test("a machine's own user and port mean the same in both spellings, and the user is in its boot data", () => {
  const [plain, byKey, byVariable] = [
    {},
    { ssh: { user: "alpine", port: 2222 } },
    { vars: { ansible_user: "alpine", ansible_ssh_port: "2222" } },
  ].map((node) => written({ node }, {}, { MUSTER_SSH_PORT: "2200" }));
  expect(byKey!.vars["node-0"]).toMatchObject({ ansible_user: "alpine", ansible_port: 2222 });
  expect(byKey!.knownHosts).toContain("[127.0.0.9]:2222 ");
  expect(byVariable).toEqual(byKey);
  expect(byKey!.items[1].metadata.name).not.toBe(plain!.items[1].metadata.name);
  expect(byKey!.items).toEqual(written({ node: {} }, { ssh: { user: "alpine" } }).items);
});

test("with bootFormat none a VM has no boot volume and no pinned key, whatever defaults has", () => {
  const defaults = { image: "example.test/guest:1", cloudInit: { runcmd: ["true"] }, networkData: "version: 2" };
  const node = { bootFormat: "none", ssh: { user: "Administrator" }, vars: { ansible_private_key_file: "mine" } };
  const { vars, knownHosts, items } = written({ node }, { defaults });
  expect([items[1].spec.volumes, items[1].spec.domain.devices.disks].map((all) => all.length)).toEqual([1, 1]);
  expect([knownHosts, Object.keys(items[0].stringData)]).toEqual(["", ["bootFormat"]]);
  expect(vars["node-0"]).toEqual({
    ansible_host: "127.0.0.9",
    ansible_user: "Administrator",
    ansible_private_key_file: "mine",
    ansible_ssh_args: "-o ControlMaster=auto -o ControlPersist=60s -o IdentityFile=key",
  });
});

test.each([
  [{ ssh: { user: "a" }, vars: { ansible_user: "b" } }, /ansible_user: "b" differs from machines.node.ssh.user/],
  [{ vars: { ansible_port: "ssh" } }, /ansible_port: "ssh" must be from 1 to 65535/],
  [{ ssh: { user: "a b" } }, /ssh.user: "a b" is not a user name/],
  [{ vars: { ansible_ssh_args: "-v" } }, /is set by muster; use ansible_ssh_common_args/],
  [{ bootFormat: "none", cloudInit: { runcmd: [] } }, /cloudInit: would be ignored/],
  [{ bootFormat: "none", scratchDisks: [{ name: "d", size: "1Gi", mountPath: "/d" }] }, /nothing would mount/],
  [{ bootFormat: "none", ready: "login" }, /ready: needs a login of muster's/],
  [{ bootFormat: "none", collect: ["/log"] }, /collect: needs a login of muster's/],
  [{ bootFormat: "ignition", ready: "cloud-init" }, /ready: cannot go with Ignition/],
  [{ ready: "cloudinit" }, /ready: must be address, login, cloud-init or/],
  [{ ready: { command: " " } }, /ready.command: is empty/],
])("%j is refused", (node, message) => {
  expect(faultsOf(fleetOf({ node })).join("\n")).toMatch(message);
});
