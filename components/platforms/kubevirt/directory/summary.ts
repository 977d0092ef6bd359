import { amountOf } from "../../../../lib/quota";
import type { FleetSummary } from "../../../fleet/directory";
import type { LiveVmi } from "../live-objects";
import { JOB_ANNOTATION, KEPT_ANNOTATION, PROTECT_ANNOTATION } from "../marks";
import { expiryOf } from "../sweep";
import type { Group } from "./group";

interface Domain {
  cpu?: { cores?: number; sockets?: number; threads?: number };
  memory?: { guest?: string };
  resources?: { requests?: { memory?: string } };
}

export function summarize({ id, identity, objects, hosts }: Group): FleetSummary {
  const annotation = (key: string): string | undefined =>
    objects.map(({ metadata }) => metadata.annotations?.[key]).find(Boolean);
  const kept = objects.filter(({ metadata }) => metadata.annotations?.[KEPT_ANNOTATION]);
  const expiry = new Date(Math.max(...(kept.length > 0 ? kept : objects).map(expiryOf)));
  const domains = [...hosts.values()].flatMap(({ vmi }) => (vmi && !hasEnded(vmi) ? [vmi.spec?.domain as Domain] : []));
  const sum = (of: (domain: Domain) => number): number => domains.reduce((total, it) => total + (of(it) || 0), 0);
  return {
    name: identity.fleet,
    namespace: identity.namespace,
    id,
    owner: objects.some(({ metadata }) => metadata.ownerReferences?.length) ? (identity.owner?.name ?? null) : null,
    job: annotation(JOB_ANNOTATION) ?? null,
    created: objects.map(({ metadata }) => metadata.creationTimestamp!).sort()[0]!,
    expires: Number.isNaN(expiry.getTime()) ? null : expiry.toISOString(),
    kept: kept.length > 0,
    protected: annotation(PROTECT_ANNOTATION) !== undefined,
    hosts: hosts.size,
    cpus: sum(({ cpu: { cores = 1, sockets = 1, threads = 1 } = {} }) => cores * sockets * threads),
    memoryBytes: sum(({ memory, resources }) => amountOf(memory?.guest ?? resources?.requests?.memory ?? "0")),
  };
}

function hasEnded({ status }: LiveVmi): boolean {
  return status?.phase === "Failed" || status?.phase === "Succeeded";
}
