import * as pulumi from "@pulumi/pulumi";
import { badInput } from "../lib/errors";
import { parseText, readDocument } from "./document";
import { loadSpec } from "./load";
import { PROJECT, type Spec } from "./spec";

/** The spec that `muster:spec` holds: a path, an object, or YAML text. */
export function configuredSpec(): Spec {
  const value = new pulumi.Config(PROJECT).get("spec");
  if (!value) throw badInput("No spec is set. Run: pulumi config set muster:spec examples/fleet.yaml");
  const origin = "muster:spec";
  // Pulumi hands an object over as one line of JSON, where a line number would say nothing.
  const document = /^\s*\{/.test(value)
    ? { ...parseText(value, origin), locate: () => origin }
    : value.includes("\n")
      ? parseText(value, origin)
      : readDocument(value);
  return loadSpec(document, {
    env: process.env,
    stack: pulumi.getStack(),
    config: (key) => pulumi.runtime.getConfig(key),
  });
}
