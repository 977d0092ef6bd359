import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MusterError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/files";
import { shellQuote, start, type Env, type Started } from "../../lib/process";
import type { Cloud } from "./tokens";

const CLOUDS: Cloud[] = ["aws", "openstack"];

const script = (name: string): string => join(PACKAGE_ROOT, "dist", "sandbox", "bridge", name);

/** Stands in for the plugins of @pulumi/aws and @pulumi/openstack, with the Terraform providers that those wrap. */
export class Bridge {
  private server?: Started;

  constructor(private readonly folder: string) {}

  /** Puts both plugins into `bin`. That of a cloud which is not `served` refuses to run. `moto` is its URL. */
  async start(served: Cloud[], bin: string, env: Env, moto?: string): Promise<void> {
    const socket = join(this.folder, "socket");
    for (const cloud of CLOUDS) {
      const launcher = [process.execPath, script("launcher-main.js"), socket, cloud].map(shellQuote).join(" ");
      const refusal = `echo "This sandbox was started without --${cloud}." >&2; exit 1`;
      const body = served.includes(cloud) ? `exec ${launcher}` : refusal;
      writeFileSync(join(bin, `pulumi-resource-${cloud}`), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    }
    if (served.length === 0) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const args = [script("server-main.js"), socket, ...(moto ? [moto] : [])];
    const server = (this.server = start(process.execPath, args, { env: { PATH: env.PATH } }));
    const isReady = await Promise.race([once(server.child.stdout, "data"), server.ended.then(() => false)]);
    if (!isReady) throw new MusterError(`The sandbox's bridge did not start:\n${server.errorTail()}`);
  }

  async stop(): Promise<void> {
    await this.server?.stop();
  }
}
