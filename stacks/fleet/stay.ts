import * as pulumi from "@pulumi/pulumi";
import { DEFAULT_PLATFORM } from "../../components/platforms";
import { MusterError } from "../../lib/errors";
import { PROJECT, type Spec } from "../spec";
import type { FleetSpec } from "./spec";

/**
 * Plain Pulumi cannot fall back. A new stack goes to the first listed platform, and any other stays where its last update
 * that succeeded was. A spec for the default platform alone does not ask, since asking adds a resource to its stack.
 */
export function keepingToPlatform(spec: FleetSpec, loadOn: (platform: string) => Spec): Spec {
  const { listed = [] } = spec;
  if (listed.every((name) => name === DEFAULT_PLATFORM)) return spec;
  return {
    ...spec,
    async program(env) {
      const platform = (await recallPlatform()) ?? spec.platformName;
      if (!listed.includes(platform)) {
        throw new MusterError(
          `This stack's fleet is on ${platform}, and not on ${listed.join(" or ")}. Nothing was changed.\n` +
            `To move it, run pulumi destroy first. To keep it there, run: pulumi config set ${PROJECT}:platform ${platform}`,
        );
      }
      if (listed.length > 1) {
        const advice = `Only the muster command tries the next when there is no room; ${PROJECT}:platform chooses another.`;
        void pulumi.log.info(`The fleet is on ${platform}. ${advice}`);
      }
      return (platform === spec.platformName ? spec : loadOn(platform)).program(env);
    },
  };
}

async function recallPlatform(): Promise<string | undefined> {
  const name = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const last = new pulumi.StackReference("last-update", { name });
  const read = async (output: string): Promise<unknown> => {
    const details = await last.getOutputDetails(output);
    return (details.value ?? details.secretValue ?? undefined) as unknown;
  };
  return ((await read("platform")) ?? ((await read("hosts")) && DEFAULT_PLATFORM)) as string | undefined;
}
