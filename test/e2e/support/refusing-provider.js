// Stands between the engine and Pulumi's Kubernetes provider, and adds what the provider does from 4.29 on: it refuses
// to create an object that exists, unless it has upsertExistingObjects. The Go build is 4.25, which overwrites.
// Arguments: the real provider, then what the engine passes to a provider.
const { spawn } = require("node:child_process");
const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");

const [program, ...args] = process.argv.slice(2);
const real = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
real.on("exit", (status) => process.exit(status ?? 1));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => real.kill(signal));

const sdk = createRequire(require.resolve("@pulumi/pulumi"));
const grpc = sdk("@grpc/grpc-js");
const { ResourceProviderService } = sdk("./proto/provider_grpc_pb");
const { KubeClient } = require("../../../dist/lib/kube/client");

const SECRET_MARK = "4dabf18193072939515e22adb298388d";
const LIMITS = { "grpc.max_receive_message_length": -1, "grpc.enable_http_proxy": 0 };
const asIs = (bytes) => bytes;
const reveal = (value) => (value?.[SECRET_MARK] ? value.value : value);
let setting = () => undefined;

/** The provider's own words, when it would refuse this request to create an object. */
async function refusalOf(request) {
  const mayUpsert = (setting("upsertExistingObjects") ?? process.env.PULUMI_K8S_UPSERT_EXISTING_OBJECTS) === "true";
  const isServerSide = setting("enableServerSideApply") !== "false";
  if (request.getPreview() || request.getType().endsWith("Patch") || (mayUpsert && isServerSide)) return undefined;
  const inputs = request.getProperties().toJavaScript();
  const { name, namespace } = reveal(inputs.metadata) ?? {};
  if (!inputs.apiVersion || !name) return undefined;

  const client = KubeClient.connect({ kubeconfig: setting("kubeconfig") || undefined, context: setting("context") });
  const group = inputs.apiVersion === "v1" ? "/api/v1" : `/apis/${inputs.apiVersion}`;
  const served = (await client.get(group))?.resources.find((it) => it.kind === inputs.kind && !it.name.includes("/"));
  if (!served) return undefined;
  const scope = served.namespaced ? `/namespaces/${reveal(namespace) ?? "default"}` : "";
  const live = await client.get(`${group}${scope}/${served.name}/${reveal(name)}`);
  if (!live) return undefined;
  return (
    `resource "${request.getUrn()}" was not successfully created by the Kubernetes API server: ` +
    `${live.metadata.deletionTimestamp ? "object is being deleted: " : ""}${served.name} "${reveal(name)}" already exists` +
    "\n\nThe resource already exists in the cluster."
  );
}

function serve(port) {
  const upstream = new grpc.Client(`127.0.0.1:${port}`, grpc.credentials.createInsecure(), LIMITS);
  const server = new grpc.Server(LIMITS);
  for (const [method, { path, responseStream, requestDeserialize }] of Object.entries(ResourceProviderService)) {
    if (responseStream) continue;
    const handle = async (call, reply) => {
      if (method === "configure") {
        const variables = requestDeserialize(call.request).getVariablesMap();
        setting = (key) => variables.get(`kubernetes:config:${key}`);
      }
      if (method === "create") {
        const details = await refusalOf(requestDeserialize(call.request)).catch((error) => error.message);
        if (details) return reply({ code: grpc.status.UNKNOWN, details });
      }
      // An error's metadata holds the state of an object that was created and did not get ready.
      const passed = upstream.makeUnaryRequest(path, asIs, asIs, call.request, call.metadata, reply);
      call.on("cancelled", () => passed.cancel());
    };
    server.register(path, handle, asIs, asIs, "unary");
  }
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, bound) => {
    if (error) throw error;
    // The engine reads the port from the first line.
    console.log(bound);
  });
}

const lines = createInterface({ input: real.stdout }).once("line", (port) => {
  lines.on("line", console.log);
  serve(port);
});
