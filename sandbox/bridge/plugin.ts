import { randomUUID } from "node:crypto";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import * as messages from "@pulumi/pulumi/proto/provider_pb";
import { serve, type Handler } from "./grpc";
import { unknownInputs } from "./inputs";
import { PROVIDER_SERVICE } from "./provider";
import type { Configured, Launch, Providers } from "./providers";
import { bridgedToken } from "./tokens";

const RESOURCE_REQUESTS = {
  Check: messages.CheckRequest,
  Diff: messages.DiffRequest,
  Create: messages.CreateRequest,
  Read: messages.ReadRequest,
  Update: messages.UpdateRequest,
  Delete: messages.DeleteRequest,
};

/**
 * Plays pulumi-resource-aws or -openstack for one engine until `closed` aborts, and returns its port. The engine starts
 * a plugin only to check a provider's settings too, so nothing runs before Configure.
 */
export async function servePlugin(
  launch: Launch,
  providers: Providers,
  closed: AbortSignal,
  warn: (message: string) => void,
): Promise<number> {
  const { cloud } = launch;
  // It keeps apart the logs of two stacks that have one name and share a provider.
  const stackPrefix = `urn:pulumi:${randomUUID()}-`;
  let configured: Configured;

  const forward =
    (method: keyof typeof RESOURCE_REQUESTS): Handler =>
    (bytes, signal) => {
      const { provider, schema } = configured;
      const request = RESOURCE_REQUESTS[method].deserializeBinary(bytes);
      const [type, name] = [request.getType(), request.getName()];
      const token = bridgedToken(cloud, type);
      const urn = request.getUrn().replace("urn:pulumi:", stackPrefix).replace(`${type}::`, `${token}::`);
      request.setType(token).setUrn(urn);
      if (request instanceof messages.CheckRequest) {
        const unknown = unknownInputs(
          schema,
          schema.resources[token]!.inputProperties,
          request.getNews()?.toJavaScript(),
        );
        if (unknown.length > 0)
          throw new Error(`The Terraform provider has no input ${unknown.join(", ")} for ${type}.`);
      }
      if (request instanceof messages.ReadRequest && type === "aws:ec2/instance:Instance") {
        // The real plugin reads by the request's id. The bridge looks under this name, which an adopted instance lacks.
        const fields = request.getProperties()?.getFieldsMap();
        if (fields?.has("id") && !fields.has("instanceId")) fields.set("instanceId", fields.get("id")!);
      }
      const onWarning = (message: string): void => warn(`${name}: ${message}`);
      return provider.call(method, request.serializeBinary(), { urn, signal, onWarning });
    };

  const handlers: Record<string, Handler> = {
    GetPluginInfo() {
      const { version } = require(`@pulumi/${cloud}/package.json`) as { version: string };
      return new PluginInfo().setVersion(version).serializeBinary();
    },
    async Configure(request) {
      configured = await providers.acquire(launch, request, closed);
      return configured.response;
    },
    // The bridge does nothing for it either.
    Cancel: () => new Uint8Array(),
  };
  for (const method of Object.keys(RESOURCE_REQUESTS))
    handlers[method] = forward(method as keyof typeof RESOURCE_REQUESTS);

  const paths = Object.entries(handlers).map(([method, handle]) => [`${PROVIDER_SERVICE}/${method}`, handle] as const);
  const { server, port } = await serve(Object.fromEntries(paths));
  closed.addEventListener("abort", () => server.forceShutdown());
  return port;
}
