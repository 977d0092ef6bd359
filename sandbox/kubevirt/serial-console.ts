import { Transform, type Duplex } from "node:stream";
import type { KubeClient } from "../../lib/kube/client";
import type { LiveObject } from "../../lib/kube/objects";
import { Refusal } from "./refusal";

interface Instance extends LiveObject {
  spec: { hostname?: string; domain: { devices: { autoattachSerialConsole?: boolean } } };
  status?: { phase?: string };
}

/** The guests' serial ports. Each has a login prompt that echoes, and that lets nobody in. */
export class SerialConsoles {
  private readonly attached = new Map<string, Duplex>();

  /** A port has one line, so as in KubeVirt a new connection ends the one before it. */
  async open(client: KubeClient, path: string): Promise<Duplex> {
    const vmi = await client.get<Instance>(path);
    if (!vmi) throw new Refusal(404, "the VMI is not found");
    const { metadata, spec, status } = vmi;
    if (spec.domain.devices.autoattachSerialConsole === false) throw new Refusal(400, "the VMI has no serial console");
    if (status?.phase !== "Running") throw new Refusal(status?.phase === "Failed" ? 409 : 400, "the VMI does not run");
    const prompt = `\r\n${spec.hostname ?? metadata.name} login: `;
    const port = new Transform({
      transform: (keys: Buffer, _encoding, done) => done(null, keys.toString().replace(/\r\n?|\n/g, prompt)),
    });
    this.attached.get(metadata.uid)?.destroy();
    this.attached.set(metadata.uid, port);
    return port;
  }
}
