import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/files";
import { shellQuote, type Env } from "../../lib/process";
import type { CloudGuests } from "../cloud-guests";
import { Compute } from "./compute";
import { REGIONS } from "./compute-catalog";
import type { Tls } from "./http";
import { PRINCIPAL } from "./login";
import { ResourceManager } from "./resource-manager";

/** A public cloud and a stamp. Until a storage account is created, each is no more than an idle port. */
export class AzureSandbox {
  readonly public = new ResourceManager(false);
  readonly stamp = new ResourceManager(true);
  /** There once it has started, if it was given guests. */
  compute?: Compute;

  constructor(
    private readonly folder: string,
    private readonly guests?: CloudGuests,
  ) {}

  /** Puts the stand-in plugin into `bin`, and returns the variables that point a command here and nowhere else. */
  async start(tls: Tls, bin: string, env: Env): Promise<Env> {
    const { folder } = this;
    const tlsFiles = { cert: join(folder, "tls.crt"), key: join(folder, "tls.key") };
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const part of ["cert", "key"] as const) writeFileSync(tlsFiles[part], tls[part], { mode: 0o600 });
    const plugin = [process.execPath, join(PACKAGE_ROOT, "dist", "sandbox", "azure", "plugin", "main.js")];
    const launcher = `#!/bin/sh\nexec ${plugin.map(shellQuote).join(" ")} "$@"\n`;
    writeFileSync(join(bin, "pulumi-resource-azure-native"), launcher, { mode: 0o755 });
    if (this.guests) this.public.extend((this.compute = new Compute(this.public, this.guests, tls)));
    await Promise.all([this.public, this.stamp].map((cloud) => cloud.start({ tls, tlsFiles, folder })));

    const noProxy = [env.NO_PROXY ?? env.no_proxy, "127.0.0.1"].filter(Boolean).join();
    const realAccount = Object.keys(env).filter((name) => /^(ARM_|ACTIONS_ID_TOKEN_)/.test(name));
    return {
      ...Object.fromEntries(realAccount.map((name) => [name, undefined])),
      ...PRINCIPAL,
      ARM_LOCATION: REGIONS[0],
      ARM_METADATA_HOSTNAME: new URL(this.public.origin).host,
      MUSTER_AZURESTACK_ENDPOINT: this.stamp.origin,
      MUSTER_AZURE_CA_FILE: tlsFiles.cert,
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    };
  }

  async stop(): Promise<void> {
    await Promise.all([this.public.stop(), this.stamp.stop()]);
  }
}
