import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CUSTOM_DATA_BYTES, fitsCloud, type Profile } from "./profile";
import type { ArmClient } from "../connection/client";
import type { ArmCloud } from "../connection/cloud";
import { expiryOf, findCredentials, readCredentials, RENEWAL_HELP } from "../connection/credentials";
import { shownImage, type PlainArmPlan } from "./plan";
import type { ArmSettings } from "./schema";
import { bootstrapHost, masterHosts } from "../../../cluster/identity";
import { textAt } from "../../../cluster/assets/values";
import { bootstrapIn } from "../../../cluster/outputs";
import type { ArmFacts } from "../assets/facts";
import { messageOf } from "../../../../lib/errors";
import { quote, type Report } from "../../../../lib/faults";
import type { ArmCustody } from "../custody/custody";
import { readText } from "../../../../lib/text";
import type { ClusterContext, ClusterBackend } from "../../../cluster/definition";

export type ArmContext = ClusterContext<ArmFacts>;

type Defaulted = Pick<ArmSettings, "subscriptionId" | "region" | "image" | "trustBundle">;

const NO_SUBSCRIPTION = "00000000-0000-0000-0000-000000000000";

/** Reports assets whose metadata.json is for the other kind of Azure. */
export function checkCloud({ metadata }: ArmContext, profile: Profile, report: Report): void {
  const cloud = textAt(metadata, "azure.cloudName");
  if (!fitsCloud(profile, cloud))
    report(
      ["platform"],
      `does not fit the assets, which are for ${quote(cloud)}; write ${profile.name === "azurestack" ? "azure" : "azurestack"}`,
    );
}

/** The settings that the environment or a file supplies. */
export function armDefaults(
  given: Partial<Defaulted> & { trustBundleFile?: string },
  { masterIgnition, folder, env, offline, identityOnly, facts }: ArmContext,
  report: Report,
): Defaulted {
  const bytes = Buffer.byteLength(masterIgnition);
  if (bytes > CUSTOM_DATA_BYTES)
    report(["assets"], `master.ign has ${bytes} bytes, and Azure takes ${CUSTOM_DATA_BYTES}; use a MachineConfig`);
  // The sandbox names its own CA in this variable.
  const bundles = [given.trustBundleFile, env.MUSTER_AZURE_CA_FILE].flatMap((file) => {
    // `down` can do without the file, because the stack's state has a copy of the bundle.
    if (identityOnly && file && !existsSync(resolve(folder, file))) return [];
    try {
      return file ? [readText(resolve(folder, file))] : [];
    } catch (error) {
      report(["trustBundleFile"], messageOf(error));
      return [];
    }
  });
  if (!given.trustBundleFile && facts?.trustBundle) bundles.unshift(facts.trustBundle);
  return {
    subscriptionId: given.subscriptionId ?? (env.ARM_SUBSCRIPTION_ID || (offline ? NO_SUBSCRIPTION : "")),
    region: given.region ?? "",
    image: given.image ?? {},
    trustBundle: bundles.length > 0 ? bundles.join("\n") : undefined,
  };
}

/** A fault in the bundle belongs to the key that names its file. */
export function atWrittenKeys(report: Report): Report {
  return (path, message, code) => report(path[0] === "trustBundle" ? ["trustBundleFile"] : path, message, code);
}

export function armBackend(
  plan: PlainArmPlan,
  { env, masters, timeoutSeconds, identityOnly = false, requirePackages }: ArmContext,
  build: ClusterBackend["build"],
  mayRememberCa: boolean = false,
): ClusterBackend {
  const clients = new Map<string | undefined, ArmClient>();
  const connect = (cloud: ArmCloud = plan.cloud): ArmClient => {
    requirePackages();
    const arm = require("../connection/client") as typeof import("../connection/client");
    if (!clients.has(cloud.trustBundle)) clients.set(cloud.trustBundle, new arm.ArmClient(cloud, env));
    return clients.get(cloud.trustBundle)!;
  };
  const custody = (): ArmCustody => {
    requirePackages();
    return (require("../custody/custody") as typeof import("../custody/custody")).armCustody({
      plan,
      connect,
      identityOnly,
    });
  };
  return {
    render: () => describe(plan, masters),
    hasCredentials: () => Boolean(findCredentials(env)),
    // The CA may be only in the state, which has not been read yet. The survey is the next step, and logs in.
    preflight: async (purpose) =>
      void (purpose === "down" || mayRememberCa ? readCredentials(env) : await connect().token()),
    bootstrapSsh: (outputs) => (plan.bootstrap.sshSourceRanges.length > 0 ? bootstrapIn(outputs) : undefined),
    notes(outputs) {
      const expiry = expiryOf(findCredentials(env));
      if (!bootstrapIn(outputs) || !expiry || expiry.getTime() > Date.now() + timeoutSeconds * 1000) return [];
      return [
        `ARM_OIDC_TOKEN expires at ${expiry.toISOString()}, maybe before the bootstrap can be removed. ${RENEWAL_HELP}.`,
      ];
    },
    build(engineEnv) {
      requirePackages();
      return build(engineEnv);
    },
    custody: {
      survey: (state, purpose) => custody().survey(state, purpose),
      findLasting: (state) => custody().findLasting(state),
      findLeftovers: (state) => custody().findLeftovers(state),
    },
    findMarked: () => custody().findMarked(),
  };
}

/** The settings with every default filled in. A proxy's URL may hold a password, so it is left out. */
function describe(plan: PlainArmPlan, masters: number): object {
  const { identity, profile, cloud, region, group, storageAccount, tags, dns, network, controlPlane, bootstrap } = plan;
  return {
    platform: profile.name,
    ...identity,
    endpoint: cloud.endpoint,
    subscriptionId: cloud.subscriptionId,
    region,
    group,
    storageAccount,
    allowSharedKeyAccess: plan.allowSharedKeyAccess,
    tags,
    dns,
    network,
    image: shownImage(plan.image),
    bootstrap: {
      host: bootstrapHost(identity),
      ...bootstrap,
      trustedCertificates: plan.fetchOptions.certificates.length,
    },
    controlPlane: { hosts: masterHosts(identity, masters), ...controlPlane },
  };
}
