import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EBS_NAME, END_AT_EXPIRY } from "../../../../components/platforms/aws/fleet/boot-script";
import { findOnPath } from "../../../../lib/files";
import { scratchFolder } from "../../../support/files";
import { launch, ok } from "../../../support/program";

/**
 * Runs the script for one minute of the guest's for each entry, which has the time and the tag, or no tag while the
 * metadata does not answer. Returns the minutes in which it powered off. No real curl or poweroff is on its PATH.
 */
async function powerOffs(minutes: [now: string, tag?: string][]) {
  const folder = scratchFolder();
  const at = "read -r minute <minute";
  const programs = {
    curl: `${at}; [ -e tag$minute ] || exit 7
      case "$*" in
        *"-X PUT"*ttl-seconds*/latest/api/token) echo secret ;;
        *"token: secret"*/meta-data/tags/instance/muster-expires) read -r tag <tag$minute; printf %s "$tag" ;;
        *) exit 22 ;;
      esac`,
    date: `${at}; read -r now <now$minute; exec ${findOnPath("date")} -d "$now" "$@"`,
    poweroff: `${at}; echo $minute >>off`,
    sleep: `${at}; echo $((minute += 1)) >minute; [ -e now$minute ] || kill $PPID`,
  };
  for (const [name, script] of Object.entries(programs))
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  symlinkSync(findOnPath("tr")!, join(folder, "tr"));
  writeFileSync(join(folder, "minute"), "0\n");
  for (const [i, [now, tag]] of minutes.entries()) {
    writeFileSync(join(folder, `now${i}`), `${now}\n`);
    if (tag) writeFileSync(join(folder, `tag${i}`), `${tag}\n`);
  }
  const env = { PATH: folder, TZ: "Pacific/Auckland" };
  await ok(launch(["/bin/sh", "-c", `${END_AT_EXPIRY}wait`], { cwd: folder, env }).result);
  expect(readFileSync(join(folder, "minute"), "utf8")).toBe(`${minutes.length}\n`);
  return existsSync(join(folder, "off"))
    ? readFileSync(join(folder, "off"), "utf8").trim().split("\n").map(Number)
    : [];
}

const [BEFORE, END, AFTER, LATER] = ["11:59:59", "12:00:00", "12:01:00", "14:00:00"].map((it) => `2030-01-31T${it}Z`);

test.each<[string, [string, string?][], number[]]>([
  [
    "at its time",
    [
      [BEFORE!, END],
      [END!, END],
    ],
    [1],
  ],
  ["at once if it boots after that", [[AFTER!, END]], [0]],
  [
    "at the time that its tag was moved to",
    [
      [BEFORE!, END],
      [AFTER!, LATER],
      [LATER!, LATER],
    ],
    [2],
  ],
  ["at the last time that it knew, when the metadata stops answering", [[BEFORE!, END], [BEFORE!], [AFTER!]], [2]],
  ["at no time, without one that can be read", [[AFTER!], [BEFORE!, END], [AFTER!, "never"], [AFTER!, "2020"]], []],
])("a guest powers off %s", async (_, minutes, expected) => {
  expect(await powerOffs(minutes)).toEqual(expected);
});

test("a volume's name is read from the answer to a command that is laid out as the kernel's nvme_admin_cmd", async () => {
  const kernel = `
import ctypes as c, fcntl
class Command(c.Structure):
    _fields_ = [("opcode", c.c_uint8), ("flags", c.c_uint8), ("rsvd1", c.c_uint16), ("nsid", c.c_uint32),
                ("cdw2", c.c_uint32 * 2), ("metadata", c.c_uint64), ("addr", c.c_uint64), ("metadata_len", c.c_uint32),
                ("data_len", c.c_uint32), ("cdw10", c.c_uint32), ("rest", c.c_uint32 * 7)]
def ioctl(_, number, given):
    command = Command.from_buffer_copy(given)
    assert number == 3 << 30 | c.sizeof(Command) << 16 | ord("N") << 8 | 0x41
    assert (command.opcode, command.data_len, command.cdw10) == (6, 4096, 1)
    c.memmove(command.addr + 3072, b"/dev/xvdg".ljust(32), 32)
fcntl.ioctl = ioctl
`;
  const { stdout } = await ok(launch(["python3", "-c", kernel + EBS_NAME, __filename], { env: process.env }).result);
  expect(stdout).toBe("xvdg\n");
});
