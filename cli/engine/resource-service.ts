import type { dynamic } from "@pulumi/pulumi";
import { typeOfPackaged } from "../../components/pulumi/packaged-call";
import { provider } from "../../components/runtime";
import { messageOf, MusterError } from "../../lib/errors";
import { sdk, type Handler, type Service } from "./internals";

// Serves muster's own resources to the engine as the SDK's host for dynamic resources does, which can only run as a
// process of its own. State that one has written is the same to the other.

type Props = Record<string, unknown>;

interface Struct {
  toJavaScript(): Props;
}

type Request = Record<"getOlds" | "getNews" | "getProperties", () => Struct> & { getId(): string };

/** A message of Pulumi's protocol, which has a setter for each field. */
type Message = Record<`set${string}`, (value: unknown) => void> & { serializeBinary(): Uint8Array };

type Messages = Record<string, new () => Message>;

/** What an error has when the resource exists though it failed. */
interface PartialFailure {
  id?: string;
  properties?: Props;
  reasons?: string[];
}

const GRPC_UNKNOWN = 2;
const DIFF = { unknown: 0, none: 1, some: 2 };

export function resourceService(): Service {
  const { ResourceProviderService } = sdk("./proto/provider_grpc_pb") as { ResourceProviderService: unknown };
  const empty = (): Promise<Message> => Promise.resolve(message("google-protobuf/google/protobuf/empty_pb", "Empty"));
  const methods: Record<string, (request: Request) => Promise<Message>> = {
    attach: empty,
    cancel: empty,
    getPluginInfo: () => Promise.resolve(message("./proto/plugin_pb", "PluginInfo")),
    configure: () => Promise.resolve(response("ConfigureResponse", {})),
    check,
    diff,
    create,
    read,
    update,
    async delete(request) {
      const state = request.getProperties().toJavaScript();
      await providerOf(state).delete?.(request.getId(), state);
      return empty();
    },
  };
  const handler =
    (method: (request: Request) => Promise<Message>): Handler =>
    ({ request }, reply) =>
      void method(request).then(
        (answer) => reply(null, answer),
        (error) => reply(grpcError(error)),
      );
  return [
    ResourceProviderService,
    Object.fromEntries(Object.entries(methods).map(([name, it]) => [name, handler(it)])),
  ];
}

async function check(request: Request): Promise<Message> {
  const [earlier, given] = [request.getOlds().toJavaScript(), request.getNews().toJavaScript()];
  const { inputs = given, failures = [] } = (await providerOf(given).check?.(earlier, given)) ?? {};
  return response("CheckResponse", {
    Inputs: withCall(inputs, given),
    FailuresList: failures.map(({ property, reason }) =>
      response("CheckFailure", { Property: property, Reason: reason }),
    ),
  });
}

async function diff(request: Request): Promise<Message> {
  const [state, inputs] = [request.getOlds().toJavaScript(), request.getNews().toJavaScript()];
  const result = (await providerOf(inputs).diff?.(request.getId(), state, inputs)) ?? {};
  return response("DiffResponse", {
    Changes: result.changes === undefined ? DIFF.unknown : result.changes ? DIFF.some : DIFF.none,
    ReplacesList: result.replaces,
    Deletebeforereplace: result.deleteBeforeReplace,
  });
}

async function create(request: Request): Promise<Message> {
  const inputs = request.getProperties().toJavaScript();
  const { id, outs } = await providerOf(inputs).create(inputs);
  return response("CreateResponse", { Id: id, Properties: withCall(outs, inputs) });
}

async function read(request: Request): Promise<Message> {
  const [id, state] = [request.getId(), request.getProperties().toJavaScript()];
  const found = (await providerOf(state).read?.(id, state)) ?? { id, props: state };
  const inputs = found.inputs && withCall(found.inputs, state);
  return response("ReadResponse", { Id: found.id, Properties: withCall(found.props, state), Inputs: inputs });
}

async function update(request: Request): Promise<Message> {
  const [state, inputs] = [request.getOlds().toJavaScript(), request.getNews().toJavaScript()];
  const result = await providerOf(inputs).update?.(request.getId(), state, inputs);
  return response("UpdateResponse", { Properties: withCall(result?.outs, inputs) });
}

function providerOf({ __provider }: Props): dynamic.ResourceProvider<Props, Props> {
  const type = typeOfPackaged(String(__provider));
  if (!type)
    throw new MusterError("This stack has a dynamic resource of another program. Use pulumi with that program.");
  return provider(type) as dynamic.ResourceProvider<Props, Props>;
}

/** Every stored form of a resource keeps the call that leads to its code. */
function withCall(props: Props | undefined, { __provider }: Props): Struct {
  return struct({ ...props, __provider });
}

function grpcError(error: unknown): object {
  const { Metadata } = sdk("@grpc/grpc-js") as { Metadata: new () => { set(key: string, value: Buffer): void } };
  const metadata = new Metadata();
  const { id, properties = {}, reasons = [] } = error as PartialFailure;
  if (id) {
    const failed = response("ErrorResourceInitFailed", {
      Id: id,
      Properties: struct(properties),
      ReasonsList: reasons,
    });
    const detail = message("google-protobuf/google/protobuf/any_pb", "Any", {
      TypeUrl: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed",
      Value: failed.serializeBinary(),
    });
    const fields = { Code: GRPC_UNKNOWN, Message: messageOf(error), DetailsList: [detail] };
    metadata.set(
      "grpc-status-details-bin",
      Buffer.from(message("./proto/status_pb", "Status", fields).serializeBinary()),
    );
  }
  return { code: GRPC_UNKNOWN, message: messageOf(error), metadata };
}

function struct(props: Props): Struct {
  const { Struct } = sdk("google-protobuf/google/protobuf/struct_pb") as {
    Struct: { fromJavaScript(it: Props): Struct };
  };
  return Struct.fromJavaScript(props);
}

function response(type: string, fields: Props): Message {
  return message("./proto/provider_pb", type, fields);
}

function message(module: string, type: string, fields: Props = {}): Message {
  const messages = sdk(module) as Messages;
  const built = new messages[type]!();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) built[`set${name}`]!(value);
  return built;
}
