import { Provider } from "@pulumi/openstack/provider";
import * as pulumi from "@pulumi/pulumi";
import { badInput } from "../../../../lib/errors";
import type { OpenStackClient } from "../../../../lib/openstack/client";
import type { Service } from "../../../../lib/openstack/clouds";
import type { Env } from "../../../../lib/process";
import { cloudIfAny, isHandedOver, openClient, type CloudChoice } from "./login";

/** For a connection that fails, and for an answer of 429. */
const MAX_RETRIES = 3;

/** The package fills each setting that is undefined from this process's variables, and the state would keep it. */
const UNSET = pulumi.output(undefined as never);

/** It takes its credentials from the engine's environment, so that none of them is in the state. */
export function createProvider(name: string, choice: CloudChoice, env: Env, options: pulumi.ResourceOptions): Provider {
  const cloud = cloudIfAny(choice, env);
  if (cloud?.federation) {
    throw badInput(
      `The OpenStack provider has no federated login, which ${cloud.origin} uses. Run the muster CLI, or set OS_AUTH_URL, OS_PROJECT_ID and an OS_TOKEN from "openstack token issue".`,
    );
  }
  const overridden = Object.entries(cloud?.endpoints ?? {}).flatMap(([service, { url }]) =>
    url ? (service as Service) : [],
  );
  const settings = {
    cloud: (!isHandedOver(env) && cloud?.name) || UNSET,
    region: cloud?.region ?? UNSET,
    endpointOverrides: overridden.length > 0 ? urlsOf(overridden, openClient(choice, env)) : undefined,
    maxRetries: MAX_RETRIES,
    ...{ allowReauth: UNSET, delayedAuth: UNSET, endpointType: UNSET, insecure: UNSET, swauth: UNSET },
  };
  return new Provider(name, settings, options);
}

/** The provider takes each URL with its version, and with a slash at its end. */
async function urlsOf(services: Service[], client: OpenStackClient): Promise<Record<string, string>> {
  const entries = services.map(async (service) => [service, `${await client.urlOf(service)}/`] as const);
  return Object.fromEntries(await Promise.all(entries));
}
