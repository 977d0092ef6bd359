import { OpenStackClient, type CallOptions } from "../../../lib/openstack/client";
import type { Cloud } from "../../../lib/openstack/clouds";
import type { RetryOptions } from "../../../lib/openstack/transport";

/** Nova's API, for the flavors. All its calls share one deadline. */
export class ComputeClient {
  private readonly client: OpenStackClient;

  constructor(cloud: Cloud, retry: RetryOptions) {
    this.client = new OpenStackClient(cloud, {
      ...retry,
      purpose: "the flavors",
      deadline: performance.now() + retry.timeoutSeconds * 1000,
      // A hook of the chart registers the endpoint, and may not have run yet.
      awaitsEndpoints: true,
      forbiddenHint: `Flavors need the admin role; check ${cloud.origin}.`,
    });
  }

  call<T>(method: string, path: string, options?: CallOptions): Promise<T | undefined> {
    return this.client.call("compute", method, path, options);
  }

  list<T>(path: string, key: string, query?: Record<string, string>): Promise<T[]> {
    return this.client.list("compute", path, key, query);
  }
}
