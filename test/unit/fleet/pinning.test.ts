import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildInventory } from "../../../components/fleet/inventory/inventory";
import { argsSetByUser } from "../../../components/fleet/inventory/own-args";
import { pinningVars, type RoutedHost } from "../../../components/fleet/inventory/pinning";
import { playbookSecretData } from "../../../components/platforms/kubevirt/playbook/job";
import { scratchFolder } from "../../support/files";

const [EXTRA, COMMON] = ["ansible_ssh_extra_args", "ansible_ssh_common_args"] as const;
const paths = { key: "/100%/key", knownHosts: "/100%/known" };
const host: RoutedHost = { name: "a", address: "10.0.0.1", port: 22, user: "u", hostKey: "k", groups: [], vars: {} };
const PINNED =
  "-o HostKeyAlias=a -o UserKnownHostsFile=/100%%/known -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes " +
  "-o GlobalKnownHostsFile=/100%/known -o IdentityFile=/100%%/key";
const unquoted = (value: unknown) => String(value).replaceAll("'", "");

test("testinfra's options come before the spec's own, in a variable that the user has not set elsewhere", () => {
  const own = { ...host, vars: { [EXTRA]: "-A", [COMMON]: "-C" } };
  const argsWith = (...taken: any[]) => {
    const vars = buildInventory([own], () => pinningVars(own, paths, taken)).all.hosts!.a!;
    return [vars[EXTRA], vars[COMMON]].map(unquoted);
  };
  expect(argsWith()).toEqual([`${PINNED} -A`, "-C"]);
  expect(argsWith(EXTRA)).toEqual(["-A", `${PINNED} -C`]);
  expect(argsWith(EXTRA, COMMON)).toEqual(["-A", "-C"]);
});

test("a host with its own login gets its route for testinfra, and no pinning", () => {
  const vars = pinningVars({ ...host, hasOwnLogin: true, sshOptions: [["ProxyCommand", "x"]] }, paths);
  expect(unquoted(vars[EXTRA])).toBe("-o IdentityFile=/100%%/key -o ProxyCommand=x");
});

test("the playbook Job's inventory, which its name is a digest of, has nothing for testinfra", () => {
  expect(playbookSecretData({ files: {} } as any, [host], "")["inventory.json"]).not.toContain("extra_args");
});

test.each([
  [{}, {}, []],
  [{}, { ANSIBLE_SSH_EXTRA_ARGS: "-A" }, [EXTRA]],
  [{ "ansible.cfg": "[ssh_connection]\nssh_extra_args = -A\n#ssh_common_args = -C" }, {}, [EXTRA]],
  [{ "group_vars/all/ssh.yml": `${EXTRA}: -A`, "hosts/host_vars/a": `{"${COMMON}": "-C"}` }, {}, [EXTRA, COMMON]],
  [{ "hosts/static.ini": `[all:vars]\n${COMMON}=-C` }, {}, [COMMON]],
  [{ "hosts/muster.json": JSON.stringify(pinningVars(host, paths)) }, {}, []],
])("with the files %j and the variables %j, the user has set %j", (files, env, expected) => {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries({ ".ansible.cfg": "[defaults]", ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  expect(argsSetByUser([join(folder, "hosts/muster.json")], { HOME: folder, ...env }, folder)).toEqual(expected);
});
