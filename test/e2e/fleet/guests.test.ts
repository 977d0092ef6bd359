import { chmodSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { Client } from "ssh2";
import { LATEST_BOOT_DATA } from "../../../components/fleet/boot/version";
import { hostKeyCheck } from "../../../components/fleet/host-key-check";
import { buildKnownHosts } from "../../../components/fleet/inventory/inventory";
import { loginKey, pinnedHost } from "../../../components/fleet/keys";
import { bootData } from "../../../components/platforms/kubevirt/manifests";
import { deriveKeyPair } from "../../../lib/ssh-keys";
import { scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { fleetOf, IMAGE, load, writeBeside } from "../../support/specs";
import { toolEnv } from "../support/job";
import { bootGuest } from "../support/real-guest";

const source = { seed: "seed", version: LATEST_BOOT_DATA };
const COLLEAGUE = deriveKeyPair("seed", "colleague").publicKey;

/** Boots a machine, and logs in as muster's wait does. `ssh` then runs a command through OpenSSH's client. */
async function boot(node: object, rest: object = {}, files?: Record<string, string>) {
  const { plan } = load(fleetOf({ node }, rest));
  const planned = plan.hosts[0]!;
  const { privateKey, publicKey } = loginKey(plan, source);
  const { user } = plan.ssh;
  const guest = await bootGuest(bootData(planned.name, planned.machine, { user, publicKey }, source).userdata!, files);
  const host = { ...pinnedHost(plan, planned, "127.0.0.1", source), port: guest.port };
  const client = new Client();
  await new Promise<void>((resolve, reject) =>
    client
      .on("ready", resolve)
      .on("error", reject)
      .connect({ host: host.address, port: host.port, username: user, privateKey, ...hostKeyCheck(host) }),
  ).finally(() => client.end());

  const [key, knownHosts] = [writeBeside("key", privateKey), writeBeside("known_hosts", buildKnownHosts([host]))];
  chmodSync(key, 0o600);
  const options = ["BatchMode=yes", "StrictHostKeyChecking=yes", `UserKnownHostsFile=${knownHosts}`];
  const command = ["ssh", "-F/dev/null", `-i${key}`, `-p${host.port}`, ...options.map((option) => `-o${option}`)];
  const ssh = async (script: string) =>
    (await ok(launch([...command, `${user}@127.0.0.1`, script], { env: toolEnv(scratchFolder()) }).result)).stdout;
  return { ...guest, host, ssh };
}

const sshdConfig = (content: string) => ({ write_files: [{ path: "/etc/ssh/sshd_config.d/00-test.conf", content }] });
const allowing = (types: string) => sshdConfig(`HostKeyAlgorithms ${types}\nPubkeyAcceptedAlgorithms ${types}\n`);
const asText = (config: object) => `#cloud-config\n${JSON.stringify(config)}\n`;

test("the image's user gets the top-level password and key, and of a repeated key the last counts", async () => {
  const cloudInit = `#cloud-config
password: on-the-console
chpasswd: { expire: no }
ssh_authorized_keys: [${COLLEAGUE}]
runcmd: [touch /run/ran-first]
runcmd: [touch /run/ran-last]
`;
  const { ssh, asRoot, complaints } = await boot({ cloudInit });
  expect(await ssh("echo $SHELL; sudo -n whoami; ls /run/ran-*")).toBe("/bin/bash\nroot\n/run/ran-last\n");
  expect(await asRoot("cat ~debian/.ssh/authorized_keys")).toContain(COLLEAGUE);
  expect(await asRoot("grep -e ^debian: -e ^muster: /etc/shadow | sort")).toMatch(/^debian:\$.*\nmuster:\*:/);
  expect(await asRoot("cat ~muster/.ssh/authorized_keys")).not.toContain(COLLEAGUE);
  expect(await complaints()).toBe("");
});

test("a guest with no bash and no PAM lets the user in, and a map's yes and no are booleans", async () => {
  const users = ["default", { name: "ann", plain_text_passwd: "secret", lock_passwd: "no" }];
  const cloudInit = { bootcmd: ["rm /bin/bash"], users, ...sshdConfig("UsePAM no\n") };
  const { ssh, asRoot, complaints } = await boot({ cloudInit });
  expect(await ssh("echo $SHELL")).toBe("/bin/sh\n");
  expect(await asRoot("grep ^ann: /etc/shadow")).toMatch(/^ann:\$/);
  expect(await complaints()).toBe("");
});

test("a guest that bars ed25519 takes the generated key and shows a pinned one, also for the image's user", async () => {
  const cloudInit = asText(allowing("ecdsa-sha2-nistp256,rsa-sha2-512,rsa-sha2-256"));
  const { ssh } = await boot({ cloudInit }, { ssh: { user: "debian" } });
  expect(await ssh("sudo -n whoami")).toBe("root\n");
});

test("a guest that takes only ed25519 shows the user's own host key, which is pinned", async () => {
  const [own, login] = [deriveKeyPair("own", "host"), deriveKeyPair("own", "login")];
  const users = { muster: { shell: "/bin/dash", "ssh-authorized-keys": [COLLEAGUE] }, ann: true };
  const cloudInit = asText({ ...allowing("ssh-ed25519"), ssh_keys: { ed25519_private: own.privateKey }, users });
  const { ssh, host } = await boot({ cloudInit }, { ssh: { privateKey: login.privateKey } });
  expect(host.hostKey).toBe(own.publicKey);
  expect(await ssh("echo $SHELL; ls /home")).toBe("/bin/dash\nann\nmuster\n");
  expect(await ssh("cat .ssh/authorized_keys")).toContain(COLLEAGUE);
});

test("a gzipped MIME message with every kind of part runs, after the fleet's template", async () => {
  const part = (type: string, body: string, more = "") => `--cut\nContent-Type: ${type}\n${more}\n${body}\n`;
  const note = (word: string) => `echo ${word} >>/run/order`;
  const message = [
    'Content-Type: multipart/mixed; boundary="cut"\nMIME-Version: 1.0\n\n',
    part("text/cloud-boothook", `#!/bin/sh\n${note("boothook")}`),
    part("text/cloud-config", `runcmd: [${note("machine")}]\nfinal_message: machine`),
    part("text/x-shellscript", `#!/bin/sh\n${note("script")}`),
    part(
      "application/x-gzip",
      gzipSync(`#!/bin/sh\n${note("gzip")}`).toString("base64"),
      "Content-Transfer-Encoding: base64\n",
    ),
    "--cut--\n",
  ];
  const cloudInit = `## template: jinja\n#cloud-config\nruncmd:\n  - ${note("{{ v1.local_hostname }} é")}\nfinal_message: fleet\n`;
  const cloudInitFile = writeBeside("user-data.gz", gzipSync(message.join("")));
  const { ssh, asRoot, complaints } = await boot({ cloudInitFile }, { defaults: { image: IMAGE, cloudInit } });
  expect(await ssh("uniq /run/order; ls /home")).toBe("boothook\nscript\ngzip\nnode-0 é\nmachine\ndebian\nmuster\n");
  expect(await asRoot("grep final_message /var/lib/cloud/instance/cloud-config.txt")).toBe("final_message: machine\n");
  expect(await complaints()).toBe("");
});

test("an included file may give the login user keys and a locked password, on a guest without PAM", async () => {
  const users = [{ name: "muster", ssh_authorized_keys: [COLLEAGUE], plain_text_passwd: "secret" }];
  const included = asText({ users, ...sshdConfig("UsePAM no\n") });
  const cloudInit = "#include\nfile:///var/lib/cloud/seed/nocloud/included\n";
  const { ssh, complaints } = await boot({ cloudInit }, {}, { included });
  expect(await ssh("cat .ssh/authorized_keys")).toContain(COLLEAGUE);
  expect(await ssh("ls /home; sudo -n grep ^muster: /etc/shadow")).toMatch(/^muster\nmuster:\*!\$/);
  expect(await complaints()).toBe("");
});
