import { LATEST_BOOT_DATA } from "../../../components/fleet/boot/version";
import { collectFiles } from "../../../components/fleet/collect";
import { confirmHosts } from "../../../components/fleet/confirm";
import { loginKey, pinnedHost } from "../../../components/fleet/keys";
import { bootDataOf } from "../../../components/fleet/plan";
import { directRoute } from "../../../components/fleet/reach/direct";
import { redactor } from "../../../components/fleet/redact";
import { bootData } from "../../../components/platforms/kubevirt/manifests";
import { eventually } from "../../support/program";
import { fleetOf, load } from "../../support/specs";
import { bootGuest } from "../support/real-guest";

const source = { seed: "seed", version: LATEST_BOOT_DATA };
const HOLD = "echo holding; until [ -e /run/go ]; do sleep 0.1; done";

/** Boots real cloud-init as far as sshd. `wait` is muster's wait for that guest, on a platform that has no news. */
async function boot(cloudInit: object) {
  const { plan } = load(fleetOf({ node: { cloudInit } }));
  const planned = plan.hosts[0]!;
  const { privateKey, publicKey } = loginKey(plan, source);
  const { userdata } = bootData(planned.name, planned.machine, { user: plan.ssh.user, publicKey }, source);
  const guest = await bootGuest(userdata!, {}, { until: "sshd" });
  const host = { ...pinnedHost(plan, planned, "127.0.0.1", source), port: guest.port };
  const status = { host: host.name, state: "ready", cause: "runs", address: host.address } as const;
  const live = { watch: () => ({ source: "the test", follow: async () => undefined, statuses: () => [status] }) };

  function wait(chosen?: any, timeoutSeconds = 200) {
    const lines: string[] = [];
    const done = confirmHosts(
      live,
      { hosts: [host], sshPrivateKey: privateKey },
      {
        conditionOf: () => (chosen ? { until: chosen, isChosen: true } : planned.machine.ready),
        limits: { timeoutSeconds, imagePullGraceSeconds: 0 },
        redact: redactor(bootDataOf(plan)),
        note: (line) => lines.push(line),
        onProgress: (_host, text) => lines.push(text),
      },
    ).then(() => lines.join("\n"));
    const said = (text: string) =>
      eventually(
        () => lines.some((line) => line.includes(text)),
        () => `${text} in ${lines.join("\n")}`,
      );
    return { done, said };
  }
  return { ...guest, wait, access: { host, privateKey, route: directRoute(guest.port) } };
}

test("by default a host is ready once its runcmd has ended, and a cloud-init that never ends is a warning", async () => {
  const { wait, asRoot } = await boot({ runcmd: [HOLD, "touch /run/prepared"] });
  const [first, command] = [wait(), wait({ command: "test -e /run/prepared" })];
  await Promise.all([first.said("cloud-init is still running"), command.said("ready command exits with 1")]);
  await asRoot("until grep -q holding /var/log/cloud-init-output.log; do sleep 0.1; done");

  const [late, strict] = await Promise.allSettled([wait(undefined, 20).done, wait("cloud-init", 20).done]);
  expect((late as any).value).toMatch(
    /warning: time is up. node-0 .* still running[^]*\| Cloud-init .* 'modules:final'/,
  );
  expect((strict as any).reason.message).toMatch(/timed out after 20s[^]*still running[^]*'modules:final'/);

  await asRoot("touch /run/go");
  expect(await first.done).toMatch(/has finished cloud-init$/);
  await asRoot("test -e /run/prepared");
  expect(await command.done).toMatch(/has passed its ready command$/);
});

test("a failed cloud-init is a warning by default and an error if chosen, with its log and no secret", async () => {
  const { wait, access } = await boot({
    runcmd: ["export TOKEN=swordfish-1234", "echo $TOKEN", "ls /no/$(echo such)", "exit 3"],
    write_files: [{ path: "/var/log/it's a/$(b).log", permissions: "0600", content: "root's" }],
  });
  const warned = await wait().done;
  expect(warned).toMatch(/warning: node-0 has finished cloud-init with an error[^]*\| \[redacted\]\n.*\| ls: /);
  expect(warned).not.toContain("swordfish");
  await expect(wait("cloud-init").done).rejects.toThrow(/1 of 1 hosts cannot be used[^]*scripts.user[^]*\| ls: /);

  const paths = ["/var/log/it's a/$(b)*", "~/.ssh", "/bin/true", "/absent"];
  const { files, problems } = await collectFiles(access, paths, new AbortController().signal);
  expect([...files.keys()]).toEqual(["var/log/it's a/$(b).log", ".ssh/authorized_keys", "bin/true"]);
  expect([String(files.get("var/log/it's a/$(b).log")), String(files.get("bin/true")!.subarray(1, 4))]).toEqual([
    "root's",
    "ELF",
  ]);
  expect(problems).toMatch(/^find: .\/absent.: No such file/);
});

test("a host whose power_state reboots it is ready only after the next boot", async () => {
  // The guest has no init, so its shutdown does what a reboot would: it clears /run and has cloud-init run again.
  const shutdown = `#!/bin/sh
until [ -e /run/go ]; do sleep 0.1; done
rm -r /run/cloud-init
cloud-init init --local; cloud-init init; cloud-init modules -m config
touch /run/rebooted
cloud-init modules -m final
`;
  const { wait, asRoot } = await boot({
    write_files: [{ path: "/usr/sbin/shutdown", permissions: "0755", content: shutdown }],
    power_state: { mode: "reboot" },
  });
  const { done, said } = wait();
  await said("is about to reboot");
  await asRoot("touch /run/go");
  expect(await done).toMatch(/has finished cloud-init$/);
  await asRoot("test -e /run/rebooted");
});
