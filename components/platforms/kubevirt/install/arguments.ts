import * as pulumi from "@pulumi/pulumi";
import { checked } from "../../../../lib/checks";
import { isRecord } from "../../../../lib/merge";
import { parseArguments, type Inputs } from "../../../pulumi/arguments";
import { isPlain } from "../../../pulumi/lift";
import { knownOrUndefined } from "../../../pulumi/outputs";
import { planContents, planInstall, type InstallPlan } from "./plan";
import {
  virtualizationSchema,
  type HyperConvergedSettings,
  type InstallSettings,
  type KubeVirtSettings,
} from "./schema";

type PlainAt<Settings, Key extends keyof Settings> = Pick<Settings, Key> & Inputs<Omit<Settings, Key>>;

/**
 * Exactly one of `kubevirt` and `hyperconverged`. Whatever decides which resources there are is a plain value, so that
 * a preview lists them all. So is `timeout`, which goes into a resource option.
 */
export interface VirtualizationArgs extends PlainAt<Pick<InstallSettings, "timeout" | "labels">, "timeout"> {
  kubevirt?: PlainAt<KubeVirtSettings, "manifest">;
  hyperconverged?: PlainAt<HyperConvergedSettings, "edition" | "namespace" | "apiVersion">;
}

/** Plans the objects at once from the plain arguments, and their contents once the others have resolved. */
export function planArguments(subject: string, args: VirtualizationArgs): InstallPlan {
  if (isPlain(args)) {
    const all = parseArguments(virtualizationSchema, args, subject);
    return checked(subject, (report) => planInstall(all, planContents(all, report), report));
  }
  const { kubevirt, hyperconverged, labels, timeout } = args;
  const { edition, namespace, apiVersion, spec, ...subscription } = hyperconverged ?? {};
  const plain = {
    timeout,
    kubevirt: kubevirt && { manifest: kubevirt.manifest },
    hyperconverged: hyperconverged && { edition, namespace, apiVersion },
  };
  const settings = parseArguments(virtualizationSchema, plain, subject);
  const known = {
    ...args,
    ...knownEntries({ labels }),
    kubevirt: knownEntries(kubevirt),
    hyperconverged: knownEntries(hyperconverged),
  };
  const planned = pulumi
    .output(known)
    .apply((all) =>
      checked(subject, (report) => planContents(parseArguments(virtualizationSchema, all, subject), report)),
    );
  // Each part is secret or unknown only if the arguments that it comes from are.
  const contents = {
    labels: labels && pulumi.output(labels).apply(() => planned.apply((it) => it.labels!)),
    operandSpec: pulumi.output(kubevirt?.spec ?? spec).apply(() => planned.apply((it) => it.operandSpec)),
    subscriptionSpec: pulumi.output(subscription).apply(() => planned.apply((it) => it.subscriptionSpec!)),
  };
  return checked(subject, (report) => planInstall(settings, contents, report));
}

/** Leaves out the entries of a map that a preview does not know. */
function knownEntries(map: unknown): object | undefined {
  if (!isRecord(map)) return map as undefined;
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, knownOrUndefined(pulumi.output(value))]));
}
