import * as pulumi from "@pulumi/pulumi";
import { hasUnknowns } from "../../components/pulumi/stored";
import { untilSettled } from "./mocks";

/** An Output that a preview does not know. */
export function notKnown(): pulumi.Output<any> {
  return pulumi.output((pulumi as any).unknown);
}

/** Runs a program that an Output fails. Returns the message, and the types of the resources that were created all the same. */
export async function refusalOf(program: () => unknown) {
  const created: string[] = [];
  await pulumi.runtime.setMocks({
    newResource: ({ type, custom, inputs }) => (custom && created.push(type), { id: "id", state: inputs }),
    call: () => ({}),
  });
  const message = await untilSettled(program).then(
    () => undefined,
    (error) => error.message,
  );
  return { message, created };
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
