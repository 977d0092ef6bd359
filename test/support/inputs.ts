import { setTimeout as sleep } from "node:timers/promises";
import { runInThisContext } from "node:vm";
import * as pulumi from "@pulumi/pulumi";
import { hasUnknowns } from "../../components/pulumi/stored";

/** An Output that a preview does not know. */
export function notKnown(): pulumi.Output<any> {
  return pulumi.output((pulumi as any).unknown);
}

/**
 * Runs a program that an Output fails. Returns the message, and the types of the resources that were created all the
 * same. `underMocks` would wait for ever on those that depend on the failed ones.
 */
export async function refusalOf(program: () => unknown) {
  const created: string[] = [];
  await pulumi.runtime.setMocks({
    newResource: ({ type, custom, inputs }) => (custom && created.push(type), { id: "id", state: inputs }),
    call: () => ({}),
  });
  const realProcess: NodeJS.Process = runInThisContext("process");
  const jestListeners = realProcess.listeners("unhandledRejection");
  try {
    const error = await new Promise<Error>((resolve) => {
      realProcess.removeAllListeners("unhandledRejection").on("unhandledRejection", resolve);
      program();
    });
    await sleep(100);
    return { message: error.message, created };
  } finally {
    realProcess.removeAllListeners("unhandledRejection");
    for (const listener of jestListeners) realProcess.on("unhandledRejection", listener);
  }
}

const keysWhere = (inputs: object, holds: (value: unknown) => boolean) =>
  Object.entries(inputs)
    .flatMap(([key, value]) => (holds(value) ? [key] : []))
    .sort();

/** The inputs of a registered resource that are or hold a secret. */
export const secretsOf = (inputs: object) =>
  keysWhere(inputs, (value) => JSON.stringify(value).includes(pulumi.runtime.specialSecretSig));

/** The inputs of a registered resource that are or hold an unknown value. */
export const unknownsOf = (inputs: object) => keysWhere(inputs, hasUnknowns);
