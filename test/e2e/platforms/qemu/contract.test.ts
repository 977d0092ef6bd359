// Seven real guests boot in it, so it runs only with the long tests.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { eventually } from "../../../support/program";
import { startRegistry } from "../../../support/registry";
import { fleetContract } from "../../fleet/contract";
import { longDescribe } from "../../support/long";
import { smallImage } from "./support/image";
import { useLab } from "./support/lab";

longDescribe("with real guests", () => {
  const lab = useLab();
  const qemusOf = (name: string) => lab.qemus().filter(({ fleet }) => fleet === name);
  let image: string;
  beforeAll(async () => {
    const registry = await startRegistry("anonymous token");
    registry.push("debian:12", [readFileSync((await smallImage()).layer)]);
    image = `${registry.host}/debian:12`;
  });

  fleetContract({
    platform: "qemu",
    timeoutSeconds: 900,
    newJob: async () => lab.newJob(),
    // Ignition is the quicker under emulation. The host that the contract edits boots from cloud-init.
    spec: () => ({
      catalog: { "debian-12": { qemu: image } },
      qemu: { isolated: true },
      defaults: { bootFormat: "ignition" },
    }),
    vms: async (_job, fleet) => qemusOf(fleet).map(({ host, id }) => [host, id]),
    things: async (_job, fleet) => [
      ...qemusOf(fleet).map(({ id }) => id),
      ...(existsSync(lab.home) ? readdirSync(lab.home) : []).filter((folder) => folder.slice(0, -7) === fleet),
    ],
    async vanish(_job, fleet, host) {
      const find = () => qemusOf(fleet).find((it) => it.host === host);
      process.kill(find()!.pid, "SIGKILL");
      await eventually(() => !find());
    },
    fill: async (job) => void (job.env.MUSTER_QEMU_MEMORY = "1Gi"),
  });
});
