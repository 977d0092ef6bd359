import { gzipSync } from "node:zlib";
import { LATEST_BOOT_DATA } from "../../../components/fleet/boot/version";
import { bootData } from "../../../components/platforms/kubevirt/manifests";
import { scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { faultsOf, fleetOf, IMAGE, load, writeBeside } from "../../support/specs";
import { toolEnv } from "../support/job";

/** What cloud-init's own code makes of each text: the merged cloud-config, its users, and the other parts. */
const PROGRAM = `import copy, json, sys, types
from cloudinit import handlers, helpers, user_data
from cloudinit.config.schema import get_schema, validate_cloudconfig_schema
from cloudinit.distros import ug_util
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

def read(text):
    paths = helpers.Paths({"cloud_dir": sys.argv[2]})
    merger, others = CloudConfigPartHandler(paths), []
    def take(_data, name, payload, headers):
        kind = headers["Content-Type"]
        if kind in merger.list_types(): merger.handle_part(None, kind, name, payload, None, headers)
        elif name != "00-muster-login": others.append([kind, name, payload])
    handlers.walk(user_data.UserDataProcessor(paths).process(text), take, None)
    config = merger.cloud_buf or {}
    distro = types.SimpleNamespace(get_default_user=lambda: {"name": "image"})
    users, _ = ug_util.normalize_users_groups(copy.deepcopy({"users": ["default"], **config}), distro)
    try: valid = validate_cloudconfig_schema(config, get_schema(), strict=True) or True
    except ValueError: valid = False
    spelt = {str(key): repr(value) for key, value in config.items()}
    return {"config": json.loads(json.dumps(config, default=str)), "spelt": spelt, "users": users, "others": others, "valid": valid}

print(json.dumps([read(text) for text in json.load(open(sys.argv[1]))]))`;

async function readByCloudInit(...texts: string[]): Promise<any[]> {
  const folder = scratchFolder();
  const command = ["cloud-init-python", "-c", PROGRAM, writeBeside("texts.json", JSON.stringify(texts)), folder];
  return JSON.parse((await ok(launch(command, { env: toolEnv(folder) }).result)).stdout);
}

function userDataOf(node: object, defaults: object = {}) {
  const spec = JSON.stringify(fleetOf({ node }, { defaults: { image: IMAGE, ...defaults } }));
  const { name, machine } = load(spec).plan.hosts[0]!;
  const source = { seed: "seed", version: LATEST_BOOT_DATA };
  return bootData(name, machine, { user: "muster", publicKey: "LOGIN" }, source).userdata!;
}

const config = (text: string) => `#cloud-config\n${text}\n`;
const part = (type: string, body: string, more = "") => `Content-Type: ${type}\n${more}\n${body}`;
const multipart = (boundary: string, ...parts: string[]) =>
  `Content-Type: multipart/mixed;\n boundary=${boundary}\nMIME-Version: 1.0\n\nignored\n` +
  `${parts.map((it) => `--${boundary}\n${it}\n`).join("")}--${boundary}--\nignored\n`;
const encoded = (encoding: string) => `Content-Transfer-Encoding: ${encoding}\n`;
const scratchDisks = [{ name: "data", size: "1Gi", mountPath: "/data" }];

const FORMS = {
  spellings: config(
    "a: [1.0, 1.10, 0644, 0o7, 1e3, 1_000, 1:30, 12345678901234567890, 2024-01-01, y, No, ~]\nb: !!binary AP8=\nc: {1: x, no: z}",
  ),
  "a repeated key": config("timezone: Europe/Oslo\ntimezone: UTC"),
  "text beyond ASCII": config("final_message: é 😀"),
  "tabs within text": config('a: "x\ty" # \t\nb: |\n  x\n  \ty\nc: 1.0'),
  "brackets and quotes that go on in column 1": config('a: [\n1.0,\nb\n]\nc:\n  - "d\ne"'),
  "no users": config("users: []"),
  "blank keys": config("users:\nmounts:\nssh_keys:"),
  "users as text": config("users: ann, default"),
  "users as a map": config("users: { ann: { shell: /bin/zsh }, default: yes, bob: no }"),
  "a renamed default user": config("user: { name: ann }\nusers: [bob]"),
  "a merge of its own": config("merge_how: dict(replace)+list()\nruncmd: [a]"),
  "a blank line and capitals": "\n#Cloud-Config\nruncmd: [a]",
  "a script": "#!/bin/sh\necho é\n--\n",
  "a script with no last newline": "#!/bin/sh\ntrue",
  "a boothook": "#cloud-boothook\n#!/bin/sh\ntrue\n",
  "a part handler": "#part-handler\ndef list_types(): return []\n",
  "a template": "## template: jinja\n#!/bin/sh\n{% if v1 %}true{% endif %}\n",
  "a JSON patch": '#cloud-config-jsonp\n[{ "op": "add", "path": "/runcmd", "value": ["a"] }]',
  "an archive": '#cloud-config-archive\n- "#!/bin/sh\\ntrue"\n- { content: "users: ann" }\n- mere text',
  "an include": `#include\nfile://${writeBeside("included", config("users: [ann]"))}\n`,
  "one MIME part": `MIME-Version: 1.0\n${part("text/cloud-config", "runcmd: [a]")}`,
  "MIME with CRLF": multipart("a", part("text/plain", config("users: ann"))).replaceAll("\n", "\r\n"),
  "nested and encoded MIME": `From nobody\n${multipart(
    "outer",
    part("text/cloud-config", "runcmd: [a]\npackages: [a]"),
    multipart("inner", part("text/x-shellscript", "#!/bin/sh\n=C3=A9=\nx", encoded("quoted-printable"))),
    part("application/gzip", gzipSync(config("runcmd: [b]\nusers: ann")).toString("base64"), encoded("base64")),
    part("text/cloud-config", "packages: [b]", "Merge-Type: list(append)+dict(recurse_array)\n"),
    part("text/x-shellscript-per-boot", "#!/bin/sh\n", 'Content-Disposition: attachment; filename="mine"\n'),
  )}`,
};

describe("cloud-init reads the same with muster as without, and muster's entries too", () => {
  let [alone, withMuster]: any[][] = [];
  beforeAll(async () => {
    alone = await readByCloudInit(...Object.values(FORMS));
    withMuster = await readByCloudInit(
      ...Object.values(FORMS).map((cloudInit) => userDataOf({ cloudInit, scratchDisks })),
    );
  });

  test.each(Object.keys(FORMS).map((name, i) => [name, i] as const))("%s", (_, i) => {
    const [given, got] = [alone![i], withMuster![i]];
    const theirs = ({ spelt }: any) => ({ ...spelt, users: 0, mounts: 0, fs_setup: 0, ssh_keys: 0 });
    const { muster, ...users } = got.users;
    expect(Object.keys(given.config).length + given.others.length).toBeGreaterThan(0);
    expect([theirs(got), users, got.others]).toEqual([theirs(given), given.users, given.others]);
    expect(muster).toMatchObject({ ssh_authorized_keys: ["LOGIN"], sudo: "ALL=(ALL) NOPASSWD:ALL" });
    expect(Object.keys(got.config.ssh_keys)).toHaveLength(4);
    expect([got.config.mounts.length, got.config.fs_setup.length]).toEqual([1, 1]);
  });
});

test("the fleet's and the machine's add up in any two forms, behind muster's mounts, and stay valid", async () => {
  const layer = (word: string) => ({
    runcmd: [word],
    timezone: word,
    mounts: [[word, `/data/${word}`]],
    ntp: { servers: [word], ntp_client: word },
  });
  const forms = (word: string) => {
    const text = config(JSON.stringify(layer(word)));
    return [layer(word), text, multipart("a", part("text/x-shellscript", "#!/bin/sh"), part("text/plain", text))];
  };
  const texts = forms("fleet").flatMap((fleet) =>
    forms("own").map((cloudInit) => userDataOf({ cloudInit, scratchDisks }, { cloudInit: fleet })),
  );
  for (const got of await readByCloudInit(...texts)) {
    expect(got.config).toMatchObject({
      runcmd: ["fleet", "own"],
      timezone: "own",
      ntp: { servers: ["fleet", "own"], ntp_client: "own" },
    });
    expect([got.config.mounts.map((mount: string[]) => mount[1]), got.valid]).toEqual([
      ["/data", "/data/fleet", "/data/own"],
      true,
    ]);
  }
});

test("a fleet's several cloud-configs keep their order, and the machine's lists are added", async () => {
  const fleet = multipart("a", part("text/cloud-config", "runcmd: [a]"), part("text/cloud-config", "runcmd: [b]"));
  const [got] = await readByCloudInit(userDataOf({ cloudInit: config("runcmd: [c]") }, { cloudInit: fleet }));
  expect(got.config.runcmd).toEqual(["b", "c"]);
});

test("an entry for the login user keeps its settings and its keys, however they are spelt", async () => {
  const entries = ["ssh_authorized_keys: [MINE]", "ssh-authorized-keys: [MINE]", "ssh_authorized_keys: MINE"];
  const texts = entries.map((keys) =>
    userDataOf({ cloudInit: config(`users: [{ name: muster, shell: zsh, ${keys} }]`) }),
  );
  const map = { users: [{ name: "muster", shell: "zsh", "ssh-authorized-keys": ["MINE"] }] };
  for (const { users } of await readByCloudInit(...texts, userDataOf({ cloudInit: map })))
    expect(users).toEqual({
      muster: expect.objectContaining({ shell: "zsh", ssh_authorized_keys: ["LOGIN", "MINE"] }),
    });
});

test("sound YAML that cloud-init's parser refuses is rewritten, and broken YAML is refused by both", async () => {
  const sound = ["a:\tb", "a: b\t", "a: b\tc", "a: [b?c]", "a: =", "a: 2024-02-30", "a: [&b 1, &b 2]", 'a: "\x1b"'];
  const broken = [
    "a: {{ b }}",
    "a: [b",
    'a: "b',
    "a:\n\tb: c",
    "a: b: c",
    "a:\n  - b\n c: d",
    "a: *b",
    "a: b\n---\nc: d",
  ];
  const texts = [...sound, ...broken].map((line) => config(`first: 1\n${line}`));
  for (const alone of await readByCloudInit(...texts)) expect(alone.config).toEqual({});
  for (const got of await readByCloudInit(
    ...texts.slice(0, sound.length).map((cloudInit) => userDataOf({ cloudInit })),
  ))
    expect(got.config).toMatchObject({ first: 1, a: expect.anything() });
  for (const cloudInit of texts.slice(sound.length))
    expect(faultsOf(fleetOf({ node: { cloudInit } }))).toEqual([expect.stringMatching(/at its line [3-5]/)]);
});
