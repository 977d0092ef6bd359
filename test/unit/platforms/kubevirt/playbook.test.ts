import * as pulumi from "@pulumi/pulumi";
import { VmFleet } from "../../../../components";
import { refusalOf } from "../../../support/inputs";
import { underMocks } from "../../../support/mocks";
import { faultsOf, fleetOf, IMAGE, load, writeBeside } from "../../../support/specs";

const outputs = {
  FleetClaim: () => ({ holder: "holder", keySeed: "00".repeat(32) }),
  FleetAddresses: ({ expected }: any) => ({ records: expected.map((vm: object) => ({ ...vm, address: "127.0.1.1" })) }),
};

function including(files: Record<string, string | Buffer>) {
  for (const [name, bytes] of Object.entries(files)) writeBeside(name, bytes);
  const file = writeBeside("site.yml", "[]\r\n");
  return fleetOf({ node: {} }, { playbook: { file, image: IMAGE, include: Object.keys(files) } });
}

/** The inputs of the Job's Secret, and the bytes that the pod gets at each path. */
async function mounted(files: Record<string, string | Buffer>) {
  const spec = load(including(files));
  const { named } = await underMocks(() => spec.program(), { outputs });
  const secret = named("fleet-playbook", "Secret").inputs;
  const { items } = named("fleet-playbook", "Job").inputs.spec.template.spec.volumes[1].secret;
  const bytesOf = (key: string) =>
    key in secret.stringData.value
      ? Buffer.from(secret.stringData.value[key])
      : Buffer.from(secret.data.value[key], "base64");
  return { secret, project: Object.fromEntries(items.map(({ key, path }: any) => [path, bytesOf(key)])) };
}

test("included files keep their bytes, and the playbook is read as text", async () => {
  const files = {
    "run.bat": Buffer.from("\ufeffecho é\r\n"),
    "wide.txt": Buffer.from("\ufeffa", "utf16le"),
    "logo.bin": Buffer.from([0x89, 0, 0xff, 13, 10]),
  };
  expect((await mounted(files)).project).toEqual({ ...files, "muster-playbook.yml": Buffer.from("[]\n") });
});

test("a Secret with only text has no data, and a changed binary file makes another Job", async () => {
  expect((await mounted({ "a.txt": "a\n" })).secret).not.toHaveProperty("data");
  const nameWith = async (byte: number) => (await mounted({ "a.bin": Buffer.from([byte]) })).secret.metadata.name;
  expect(await nameWith(0xfe)).not.toBe(await nameWith(0xff));
});

test("a binary file counts with its own size", () => {
  expect(faultsOf(including({ "big.bin": Buffer.alloc(700_000, 0xff) }))).toEqual([
    expect.stringContaining("playbook: has 700003 bytes of files, and 700000 fit"),
  ]);
});

describe("in a program", () => {
  const program = (playbook: object) => () => {
    const args = { namespace: "ci", env: {}, machines: { node: { image: IMAGE } } };
    const settings = { image: "ansible", content: "[]", ...playbook };
    return new VmFleet("lab", { ...args, playbook: settings });
  };

  test("the wait follows the Job, which has the defaults and takes Outputs", async () => {
    const { named, warnings } = await underMocks(program({ image: pulumi.output("own"), timout: "1m" }), { outputs });
    const { inputs, dependsOn } = named("lab-playbook", "PlaybookRun");
    expect([inputs.timeoutSeconds, dependsOn]).toEqual([1800, ["lab-playbook"]]);
    expect(named("lab-playbook", "Job").inputs.spec.template.spec).toMatchObject({
      securityContext: { runAsUser: 65534 },
      containers: [{ image: "own" }],
    });
    expect(warnings).toEqual(['VmFleet "lab": playbook.timout: is not a known key; did you mean timeout?']);
  });

  test("what a spec refuses is refused", async () => {
    const { message } = await refusalOf(program({ runAsUser: "root" }));
    expect(message).toBe('VmFleet "lab": playbook.runAsUser: must be a uid, or auto, not "root"');
  });
});
