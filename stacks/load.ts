import { faultsError, quote } from "../lib/faults";
import type { SpecDocument } from "./document";
import { isKubesprayFile, loadKubespray } from "./fleet/kubespray";
import { loadFleet } from "./fleet/native";
import { suggest } from "../lib/schema";
import { applyParameters } from "./parameters/apply";
import type { LoadOptions, Spec } from "./spec";
import { resolveTags } from "./tags";

const KINDS: Record<string, (document: SpecDocument, options: LoadOptions) => Spec> = {
  fleet: loadFleet,
  cluster: (...args) => (require("./cluster/load") as typeof import("./cluster/load")).loadCluster(...args),
  nova: (document, options) => (require("./nova/spec") as typeof import("./nova/spec")).loadNova(document, options),
};

/** Checks a spec of any kind, and throws all its faults as one error. */
export function loadSpec(given: SpecDocument, options: LoadOptions): Spec {
  const document = given.parameters ? given : applyParameters(given, [], options);
  if (isKubesprayFile(document)) return loadKubespray(document, options);
  const { kind } = document.data;
  if (typeof kind === "string" && Object.hasOwn(KINDS, kind))
    return KINDS[kind]!(options.identityOnly ? document : resolveTags(document), options);
  const message =
    kind === undefined
      ? 'is missing; start with "kind: fleet". A Kubespray or Molecule file needs cloud_image, cluster_layout or platforms'
      : `${quote(kind)} is not a kind of spec; ${suggest(typeof kind === "string" ? kind : "", Object.keys(KINDS))}`;
  throw faultsError([{ path: ["kind"], message }], document.locate);
}
