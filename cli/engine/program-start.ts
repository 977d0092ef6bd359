import Module from "node:module";
import { sdk } from "./internals";
import { isTestedSdk } from "./tested";

// Under plain Pulumi the program may be the user's, so its own debug lines and the SDK's check for leaked promises stay.

/** The SDK's own debug lines, of which it sends the engine three for each resource. */
const REGISTRATION = /^(Registering resource|RegisterResource)/;

/** Spares the process that runs a program what the SDK does only for debugging. Call it before the SDK is loaded. */
export function quickenProgram(): void {
  const isProgram = /[\\/]cmd[\\/]run([\\/]index\.js)?$/.test(process.argv[1] ?? "");
  if (!isProgram || !isTestedSdk() || process.env.PULUMI_DEBUG_PROMISE_LEAKS) return;

  // The runner starts V8's debugger, for the closure serialiser's messages. That also changes V8's flags, which makes
  // the compile cache useless. The serialiser starts the debugger itself when it is used.
  const filename = sdk.resolve("./runtime/closure/v8Hooks");
  const isInitializedAsync = (): Promise<void> => {
    delete sdk.cache[filename];
    shortenDebugging();
    return Promise.resolve();
  };
  sdk.cache[filename] = Object.assign(new Module(filename), {
    filename,
    loaded: true,
    exports: { isInitializedAsync },
  });
}

function shortenDebugging(): void {
  const log = sdk("./log") as { debug: (message: string, ...rest: unknown[]) => Promise<void> };
  const { debug } = log;
  log.debug = (message, ...rest) => (REGISTRATION.test(message) ? Promise.resolve() : debug(message, ...rest));

  const promises = sdk("./runtime/debuggable") as { debuggablePromise: (...args: unknown[]) => unknown };
  const { debuggablePromise } = promises;
  promises.debuggablePromise = (...args) => {
    // The stack trace that it records is shown only with PULUMI_DEBUG_PROMISE_LEAKS.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      return debuggablePromise(...args);
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  };
}
