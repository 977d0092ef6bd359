import { ConfigureRequest } from "@pulumi/pulumi/proto/provider_pb";
import type { Env } from "../../lib/process";
import { unknownInputs, type PackageSchema } from "./inputs";
import { BridgedProvider } from "./provider";
import type { Cloud } from "./tokens";

/** What the engine started a plugin with. */
export interface Launch {
  cloud: Cloud;
  cwd: string;
  env: Env;
}

export interface Configured {
  provider: BridgedProvider;
  schema: PackageSchema;
  /** Its answer to Configure. */
  response: Buffer;
}

interface Entry {
  configured: Promise<Configured>;
  users: number;
}

/** The engine's own keys among a provider's settings. */
const ENGINE_KEYS = ["version", "pluginDownloadURL"];

const BRIDGE_ENV = {
  CHECKPOINT_DISABLE: "1",
  // The real plugins say which part of a property differs, and `replaceOnChanges` goes by that.
  PULUMI_TF_BRIDGE_ACCURATE_PF_BRIDGE_PREVIEW: "true",
};

/**
 * The providers of one sandbox. AWS's takes seconds to start, so runs with the same settings and environment share one,
 * which stays until another is needed. OpenStack's is started for each run, as it is outside the sandbox.
 */
export class Providers {
  private readonly shared = new Map<string, Entry>();
  private readonly schemas = new Map<Cloud, PackageSchema>();

  /** `moto` is its URL. */
  constructor(
    private readonly folder: string,
    private readonly moto?: string,
  ) {}

  /** The provider is the caller's until `released` aborts. */
  async acquire({ cloud, cwd, env }: Launch, configure: Buffer, released: AbortSignal): Promise<Configured> {
    const settings = ConfigureRequest.deserializeBinary(configure).getArgs()?.toJavaScript() ?? {};
    for (const key of ENGINE_KEYS) delete settings[key];
    if (cloud === "openstack") {
      const configured = await this.start({ cloud, cwd, env }, settings, configure);
      if (released.aborted) void configured.provider.stop();
      released.addEventListener("abort", () => void configured.provider.stop());
      return configured;
    }
    const launch = { cloud, cwd: this.folder, env: this.awsEnv(env) };
    const key = JSON.stringify([launch.env, settings].map((map) => Object.entries(map).sort()));
    const entry = this.shared.get(key) ?? this.share(key, this.start(launch, settings, configure));
    entry.users++;
    released.addEventListener("abort", () => entry.users--);
    return entry.configured;
  }

  private share(key: string, configured: Promise<Configured>): Entry {
    const forget = (): unknown => this.shared.get(key) === entry && this.shared.delete(key);
    const entry = { configured, users: 0 };
    // The one that was last in use stays too, for jobs that take turns with two regions.
    const idle = [...this.shared].filter(([, { users }]) => users === 0).slice(0, -1);
    for (const [other, it] of idle) {
      this.shared.delete(other);
      it.configured.then(({ provider }) => provider.stop()).catch(() => undefined);
    }
    this.shared.set(key, entry);
    configured.then(({ provider }) => provider.ended).then(forget, forget);
    return entry;
  }

  private awsEnv(env: Env): Env {
    const own = Object.entries(env).filter(([name]) => name.startsWith("AWS_"));
    // A bucket's tags go to the host <account>.127.0.0.1, which only a proxy can find. No other host is reached either.
    const proxies = { HTTP_PROXY: this.moto, HTTPS_PROXY: this.moto };
    return {
      ...Object.fromEntries(own),
      ...proxies,
      HOME: this.folder,
      AWS_EC2_METADATA_DISABLED: "true",
      GOGC: "200",
    };
  }

  private async start({ cloud, cwd, env }: Launch, settings: object, configure: Buffer): Promise<Configured> {
    const provider = await BridgedProvider.start(cloud, cwd, { ...env, ...BRIDGE_ENV, TMPDIR: this.folder });
    try {
      const schema = this.schemas.get(cloud) ?? (await provider.schema());
      this.schemas.set(cloud, schema);
      const unknown = unknownInputs(schema, schema.provider.inputProperties, settings);
      if (unknown.length > 0) throw new Error(`The Terraform provider has no setting ${unknown.join(", ")}.`);
      return { provider, schema, response: await provider.call("Configure", configure) };
    } catch (error) {
      await provider.stop();
      throw error;
    }
  }
}
