import * as pulumi from "@pulumi/pulumi";
import { isAsync, isPlain } from "../../components/pulumi/lift";
import type { Path } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { Parameter } from "../document";
import { BOOT_KEYS, isMap, leavesOf, verbatimKey } from "../paths";
import type { Spec } from "../spec";

/** Inputs that no spec has a say in, and that the engine or a provider must read. */
const FIXED_INPUTS = ["apiVersion", "kind", "__provider"];

/**
 * A spec is planned from plain values, so Pulumi cannot follow a secret through it. This marks it again at each way out of
 * the program, for every kind and platform: resources' inputs, components' outputs and the stack's outputs.
 */
export function concealing(spec: Spec, parameters: Parameter[]): Spec {
  const secrets = parameters
    .filter(({ isSecret, path }) => isSecret && !isAlwaysSecret(path))
    .flatMap(({ value }) => leavesOf(value))
    .map(({ value }) => String(value))
    .filter(Boolean);
  if (secrets.length === 0) return spec;
  // A value may have been put into JSON text, such as an inventory, and a domain into lower case.
  const forms = secrets.flatMap((text) => [text, JSON.stringify(text).slice(1, -1), text.toLowerCase()]);

  const holdsSecret = (value: unknown): boolean => {
    if (typeof value === "string") return forms.some((form) => value.includes(form));
    if (typeof value === "number") return forms.some((form) => Number(form) === value);
    if (Array.isArray(value)) return value.some(holdsSecret);
    return isMap(value) && Object.entries(value).some(([key, item]) => forms.includes(key) || holdsSecret(item));
  };
  const conceal = (value: unknown): unknown => {
    if (pulumi.Resource.isInstance(value)) return value;
    if (isAsync(value))
      return pulumi
        .output(value as Promise<object>)
        .apply((known) => (holdsSecret(known) ? pulumi.secret(known) : known));
    if (isPlain(value)) return holdsSecret(value) ? pulumi.secret(value) : value;
    return Array.isArray(value) ? value.map(conceal) : concealEach(value as Data);
  };
  const concealEach = (values: Data): Data =>
    Object.fromEntries(
      Object.entries(values).map(([key, value]) => [key, FIXED_INPUTS.includes(key) ? value : conceal(value)]),
    );

  return {
    ...spec,
    async program(env) {
      pulumi.runtime.registerStackTransformation(({ resource, props, opts }) => {
        // `ComponentResource.isInstance` is false until the constructor that calls this has returned.
        if ("registerOutputs" in resource) {
          const component = resource as unknown as { registerOutputs(outputs?: unknown): void };
          const register = component.registerOutputs.bind(component);
          component.registerOutputs = (outputs) =>
            register(isAsync(outputs) ? conceal(outputs) : concealEach((outputs ?? {}) as Data));
        }
        return { props: concealEach(props), opts };
      });
      return concealEach(await spec.program(env));
    },
  };
}

/** Whether it goes nowhere but into inputs that are secret anyway. Of Helm's values, only the hosts get into Ingresses. */
function isAlwaysSecret(path: Path): boolean {
  const key = verbatimKey(path);
  if (key === "values") return !path.includes("host_fqdn_override");
  return key === "privateKey" || BOOT_KEYS.includes(key);
}
