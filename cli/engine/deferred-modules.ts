import Module, { createRequire } from "node:module";
import { isTestedSdk } from "./tested";

// Pulumi's SDK loads these at once, and with them TypeScript, most of npm and a tracer. Few programs call any of them.

const sdk = createRequire(require.resolve("@pulumi/pulumi"));

const TRACER = [
  "resources",
  "sdk-trace-base",
  "sdk-trace-node",
  "exporter-zipkin",
  "instrumentation",
  "instrumentation-grpc",
];
const NAMESPACES = ["./automation", "./provider", ...TRACER.map((name) => `@opentelemetry/${name}`)];
/** The SDK copies the exports of these while it loads. */
const FUNCTIONS = {
  "./runtime/closure/serializeClosure": ["serializeFunction", "serializeFunctionAsync"],
  "./runtime/closure/codePaths": ["computeCodePaths"],
};

type Exports = Record<string | symbol, unknown>;

/** Has each of them loaded only when it is used. Call it before the SDK is loaded. */
export function deferRareModules(): void {
  if (!isTestedSdk()) return;
  for (const name of NAMESPACES) defer(name, lazyNamespace);
  for (const [name, functions] of Object.entries(FUNCTIONS)) defer(name, (load) => lazyFunctions(functions, load));
}

function defer(name: string, placeholder: (load: () => Exports) => object): void {
  const filename = sdk.resolve(name);
  const load = (): Exports => {
    if (sdk.cache[filename] === module) delete sdk.cache[filename];
    return sdk(filename) as Exports;
  };
  const module = Object.assign(new Module(filename), { filename, loaded: true, exports: placeholder(load) });
  sdk.cache[filename] ??= module;
}

function lazyNamespace(load: () => Exports): object {
  return new Proxy<Exports>(
    {},
    {
      get: (_, key) => key === "__esModule" || load()[key],
      has: (_, key) => key in load(),
      ownKeys: () => Object.keys(load()),
      getOwnPropertyDescriptor: (_, key) =>
        key in load() ? { value: load()[key], enumerable: true, configurable: true } : undefined,
    },
  );
}

function lazyFunctions(names: string[], load: () => Exports): object {
  const call = (name: string, args: unknown[]): unknown => (load()[name] as (...args: unknown[]) => unknown)(...args);
  return Object.fromEntries(names.map((name) => [name, (...args: unknown[]) => call(name, args)]));
}
