import * as pulumi from "@pulumi/pulumi";
import { badInput } from "../lib/errors";
import { faultsError } from "../lib/faults";
import { parseText, readDocument, type Parameter, type SpecDocument } from "./document";
import { parsePlatforms } from "./fleet/platforms";
import { isFleet } from "./fleet/spec";
import { keepingToPlatform } from "./fleet/stay";
import { loadSpec } from "./load";
import { applyParameters } from "./parameters/apply";
import { decidesWhatLasts } from "./parameters/lasting";
import { PROJECT, type Spec } from "./spec";

/** The spec that `muster:spec` holds, as a path, an object or YAML text, with `muster:overrides` merged over it. */
export function configuredSpec(): Spec {
  const config = new pulumi.Config(PROJECT);
  const value = config.get("spec");
  if (!value) throw badInput("No spec is set. Run: pulumi config set muster:spec examples/fleet.yaml");
  const origin = "muster:spec";
  // Pulumi hands an object over as one line of JSON, where a line number would say nothing.
  const written = /^\s*\{/.test(value)
    ? { ...parseText(value, origin), locate: () => origin }
    : value.includes("\n")
      ? parseText(value, origin)
      : readDocument(value);
  const platforms = config.get("platform");
  const options = {
    platforms: platforms ? parsePlatforms(platformsAsText(platforms), `${PROJECT}:platform`) : undefined,
    env: process.env,
    stack: pulumi.getStack(),
    config: (key: string) => pulumi.runtime.getConfig(key),
  };
  const overrides = readOverrides(written);
  const document = applyParameters(written, overrides, { ...options, warn: (line) => void pulumi.log.warn(line) });
  const first = loadSpec(document, options);
  if (platforms && !isFleet(first))
    throw badInput(`${PROJECT}:platform does not go with a ${first.kind}. Run: pulumi config rm ${PROJECT}:platform`);
  const loadOn = (on: string): Spec => {
    const loaded = loadSpec(document, { ...options, on });
    refuseAmbient(loaded, document);
    return loaded;
  };
  refuseAmbient(first, document);
  const spec = isFleet(first) ? keepingToPlatform(first, loadOn) : first;
  if (overrides.length === 0) return spec;
  (require("./parameters/unread") as typeof import("./parameters/unread")).refuseUnread(document, options);
  return (require("./parameters/conceal") as typeof import("./parameters/conceal")).concealing(spec, overrides);
}

/** Pulumi hands a list over as JSON. */
function platformsAsText(value: string): string {
  return value.replace(/^\[(.*)\]$/s, (_, items: string) => items.replaceAll('"', ""));
}

function readOverrides({ data }: SpecDocument): Parameter[] {
  const key = `${PROJECT}:overrides`;
  const text = pulumi.runtime.getConfig(key);
  if (!text) return [];
  const { overrideParameters } = require("./parameters/overrides") as typeof import("./parameters/overrides");
  const { storedConfig } = require("./stack-file") as typeof import("./stack-file");
  // The SDK leaves this function out of its types. Without it, any value may be a secret.
  const { isConfigSecret } = pulumi.runtime as { isConfigSecret?: (key: string) => boolean };
  const hasSecrets = isConfigSecret?.(key) ?? true;
  const stored = hasSecrets ? storedConfig(pulumi.getRootDirectory(), pulumi.getStack(), key) : undefined;
  return overrideParameters(text, data, { hasSecrets, stored });
}

/** Plain Pulumi would take the next run's other environment for an edit, and delete what it no longer asks for. */
function refuseAmbient({ isDisposable }: Spec, { parameters = [], locate }: SpecDocument): void {
  const ambient = isDisposable ? [] : parameters.filter((it) => it.isAmbient && decidesWhatLasts(it));
  const message =
    "decides which lasting things there are, so a run without the variable would delete them; set it in muster:overrides";
  if (ambient.length > 0)
    throw faultsError(
      ambient.map(({ path }) => ({ path, message })),
      locate,
    );
}
