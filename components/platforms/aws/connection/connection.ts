import type { EC2 } from "@aws-sdk/client-ec2";
import type { EFS } from "@aws-sdk/client-efs";
import type { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import type { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { IAM } from "@aws-sdk/client-iam";
import type { Route53 } from "@aws-sdk/client-route-53";
import type { S3 } from "@aws-sdk/client-s3";
import type { SSM } from "@aws-sdk/client-ssm";
import type { STS, STSClientConfig } from "@aws-sdk/client-sts";
import type { Env } from "../../../../lib/process";
import { readCredentials, sdkCredentials } from "./credentials";
import { explain } from "./errors";
import { readRegion } from "./region";
import { endpointOf, transportFor } from "./transport";

/** Who is logged in. */
export interface Identity {
  account: string;
  arn: string;
  /** `aws`, `aws-cn` or `aws-us-gov`. */
  partition: string;
}

const MAX_ATTEMPTS = 5;

// On Node 20 the SDK would print nine lines in every run about its own later releases. It has no option for that.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

/**
 * One region of the account that the environment's credentials lead to. A client's package is loaded when the client is
 * first used. Each client throws only errors that are fit to show: an `AwsError` for whatever AWS refuses.
 */
export class AwsConnection {
  readonly region: string;
  private readonly clients = new Map<string, unknown>();
  private credentials?: STSClientConfig["credentials"];
  private caller?: Promise<Identity>;

  /** The default region is the environment's. */
  constructor(
    private readonly env: Env,
    region?: string,
  ) {
    this.region = readRegion(env, region);
  }

  get ec2(): EC2 {
    return this.client("EC2", "ec2", () => (require("@aws-sdk/client-ec2") as { EC2: typeof EC2 }).EC2);
  }

  get efs(): EFS {
    return this.client("EFS", "elasticfilesystem", () => (require("@aws-sdk/client-efs") as { EFS: typeof EFS }).EFS);
  }

  /** The classic load balancers. */
  get elb(): ElasticLoadBalancing {
    type Package = typeof import("@aws-sdk/client-elastic-load-balancing");
    const load = (): Package => require("@aws-sdk/client-elastic-load-balancing") as Package;
    return this.client("ELASTIC_LOAD_BALANCING", "elasticloadbalancing", () => load().ElasticLoadBalancing);
  }

  get elbv2(): ElasticLoadBalancingV2 {
    type Package = typeof import("@aws-sdk/client-elastic-load-balancing-v2");
    const load = (): Package => require("@aws-sdk/client-elastic-load-balancing-v2") as Package;
    return this.client("ELASTIC_LOAD_BALANCING_V2", "elasticloadbalancing", () => load().ElasticLoadBalancingV2);
  }

  get iam(): IAM {
    return this.client("IAM", "iam", () => (require("@aws-sdk/client-iam") as { IAM: typeof IAM }).IAM);
  }

  get route53(): Route53 {
    const load = (): typeof Route53 => (require("@aws-sdk/client-route-53") as { Route53: typeof Route53 }).Route53;
    return this.client("ROUTE_53", "route53", load);
  }

  get s3(): S3 {
    const forcePathStyle = endpointOf("S3", this.env) !== undefined;
    return this.client("S3", "s3", () => (require("@aws-sdk/client-s3") as { S3: typeof S3 }).S3, { forcePathStyle });
  }

  get ssm(): SSM {
    return this.client("SSM", "ssm", () => (require("@aws-sdk/client-ssm") as { SSM: typeof SSM }).SSM);
  }

  get sts(): STS {
    return this.client("STS", "sts", () => (require("@aws-sdk/client-sts") as { STS: typeof STS }).STS);
  }

  /** Needs no permission, so it is also the check that the credentials work. A success is remembered. */
  identity(): Promise<Identity> {
    return (this.caller ??= this.sts.getCallerIdentity({}).then(
      ({ Account, Arn }) => ({ account: Account!, arn: Arn!, partition: Arn!.split(":")[1]! }),
      (error: unknown) => {
        this.caller = undefined;
        throw error;
      },
    ));
  }

  /** `prefix` is the service's in IAM actions, and in the name of its host. */
  private client<Client>(
    service: string,
    prefix: string,
    load: () => new (config: object) => Client,
    more: object = {},
  ): Client {
    if (this.clients.has(service)) return this.clients.get(service) as Client;
    this.credentials ??= sdkCredentials(readCredentials(this.env), this.env, this.settingsFor("STS", "sts"));
    const client = new (load())({ ...this.settingsFor(service, prefix), credentials: this.credentials, ...more });
    (client as STS).middlewareStack.add(
      (next, { commandName = "" }) =>
        (request) =>
          next(request).catch((error: unknown) => {
            throw explain(error, `${prefix}:${commandName.replace(/Command$/, "")}`, this.region);
          }),
      { step: "initialize", priority: "high" },
    );
    this.clients.set(service, client);
    return client;
  }

  private settingsFor(service: string, prefix: string): object {
    const { region, env } = this;
    const transport = transportFor(service, `${prefix}.${region}.amazonaws.com`, env);
    // The mode `auto`, which a profile may choose, would ask the instance metadata where this machine is.
    return { region, ...transport, maxAttempts: MAX_ATTEMPTS, defaultsMode: "standard" };
  }
}
