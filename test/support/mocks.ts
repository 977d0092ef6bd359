import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { runInThisContext } from "node:vm";
import * as pulumi from "@pulumi/pulumi";

export interface Registered {
  type: string;
  name: string;
  parent?: string;
  inputs: any;
  dependsOn: string[];
  protect: boolean;
  retainOnDelete: boolean;
}

export interface MockOptions {
  preview?: boolean;
  /** What a resource has beside its inputs, by the last word of its type. */
  outputs?: Record<string, (inputs: any, name: string) => object>;
  /** The answers to provider functions, by the last word of their token. */
  calls?: Record<string, (args: any) => object>;
}

const lastWord = (text: string) => text.split(":").at(-1)!;

/**
 * Runs a program under Pulumi's mocks and returns what it registered, with resources named as the program names them.
 * This shows wiring only. Order, diffs and waits need the real engine.
 */
export async function underMocks<T>(program: () => T, { preview = false, outputs, calls }: MockOptions = {}) {
  const resources: Registered[] = [];
  const warn = jest.spyOn(pulumi.log, "warn").mockClear().mockResolvedValue();
  await pulumi.runtime.setMocks(
    {
      newResource: ({ type, name, inputs }) => ({
        id: `${name}-id`,
        state: { ...inputs, ...outputs?.[lastWord(type)]?.(inputs, name) },
      }),
      call: ({ token, inputs }) => calls?.[lastWord(token)]?.(inputs) ?? {},
    },
    "project",
    "stack",
    preview,
  );
  // The mocks are not told a resource's options, which the monitor is.
  const monitor: any = pulumi.runtime.getMonitor();
  const register = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request: any, done: unknown) => {
    if (request.getType() !== "pulumi:pulumi:Stack") {
      resources.push({
        type: lastWord(request.getType()),
        name: request.getName(),
        parent: lastWord(request.getParent()),
        inputs: request.getObject().toJavaScript(),
        dependsOn: request.getDependenciesList().map(lastWord),
        protect: request.getProtect(),
        retainOnDelete: request.getRetainondelete(),
      });
    }
    return register(request, done);
  };
  const result = await untilSettled(program);
  const named = (name: string, type?: string) => {
    const found = resources.find((it) => it.name === name && (!type || it.type === type));
    if (!found) throw new Error(`no resource ${name} among ${resources.map((it) => it.name).join(", ")}`);
    return found;
  };
  return { result, resources, named, warnings: warn.mock.calls.map(([message]) => message) };
}

/**
 * An error in an Output rejects many promises that nobody awaits, and the SDK waits for ever on the resources that depend
 * on it. Like a Pulumi program, this fails with the first error.
 */
export async function untilSettled<T>(program: () => T) {
  const realProcess: NodeJS.Process = runInThisContext("process");
  const jestListeners = realProcess.listeners("unhandledRejection");
  const failure = new Promise((_, reject) =>
    realProcess.removeAllListeners("unhandledRejection").on("unhandledRejection", reject),
  );
  try {
    const result = program();
    await Promise.race([failure, pulumi.runtime.waitForRPCs().then(() => setImmediate())]);
    return result;
  } catch (error) {
    // The rest of the failed program must not run into the next test.
    await sleep(100);
    throw error;
  } finally {
    realProcess.removeAllListeners("unhandledRejection");
    for (const listener of jestListeners) realProcess.on("unhandledRejection", listener);
  }
}

export function valueOf<T>(output: pulumi.Output<T>): Promise<T> {
  return (output as any).promise();
}

/** Whether an input of a registered resource went to the engine as a secret. */
export function isSecretInput(input: any) {
  return input?.[pulumi.runtime.specialSigKey] === pulumi.runtime.specialSecretSig;
}
