import { text } from "node:stream/consumers";
import { HOST_ANNOTATION } from "../marks";
import type { KubeVirtPlan } from "./plan";
import { claimsOf, timeOf, vmisPath, vmsPath, type KubeEvent, type LiveVm, type LiveVmi } from "../live-objects";
import { fleetSelector } from "../addresses/watch";
import { messageOf } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";

/** The error must not wait for a cluster that has stopped answering. */
const PATIENCE_MS = 3000;

/** The status, events and serial console of each of these hosts. What cannot be read says so. */
export async function readDiagnostics(
  client: KubeClient,
  plan: KubeVirtPlan,
  hosts: string[],
): Promise<Record<string, string>> {
  const { namespace } = plan.identity;
  const files: Record<string, string> = {};
  const save = (path: string, content: string): unknown => (files[path] = content);
  const options = { signal: AbortSignal.timeout(PATIENCE_MS), retrySeconds: 0 };
  const list = async <T>(path: string, query: Record<string, string>): Promise<T[]> =>
    (await client.list<T>(path, query, options)).items;
  const ofFleet = <T>(path: string): Promise<T[]> => list<T>(path, fleetSelector(plan.identity)).catch(() => []);
  const podsPath = collectionPath("v1", "pods", namespace);
  const [vms, vmis, pods] = await Promise.all([
    ofFleet<LiveVm>(vmsPath(namespace)),
    ofFleet<LiveVmi>(vmisPath(namespace)),
    ofFleet<LiveObject>(podsPath),
  ]);

  const saveHost = async ({ name: host, objects: { manifest } }: KubeVirtPlan["hosts"][number]): Promise<unknown> => {
    const { name } = manifest.metadata;
    const own = [...vms, ...vmis].filter(
      ({ metadata }) => metadata.name === name && metadata.annotations?.[HOST_ANNOTATION] === host,
    );
    const pod = pods.find(({ metadata }) =>
      own.some((vm) => vm.metadata.uid === metadata.labels?.["kubevirt.io/created-by"]),
    );
    const events = async (): Promise<string> => {
      const about = (subject: string): Promise<KubeEvent[]> =>
        list(collectionPath("v1", "events", namespace), { fieldSelector: `involvedObject.name=${subject}` });
      const { spec } = manifest as Pick<LiveVm & LiveVmi, "spec">;
      const subjects = new Set([name, ...(pod ? [pod.metadata.name] : []), ...claimsOf(spec?.template?.spec ?? spec)]);
      const all = (await Promise.all([...subjects].map(about))).flat();
      const lines = all.map((event) =>
        [timeOf(event), event.type, event.involvedObject.kind, `${event.reason}:`, event.message].join(" "),
      );
      return lines.sort().join("\n") || "No events.";
    };
    const serialConsole = async (): Promise<string> => {
      if (!pod) return "No launcher pod was found: it never started, it is gone, or pods cannot be listed.";
      const log = await client.stream(
        `${podsPath}/${pod.metadata.name}/log?container=guest-console-log&tailLines=2000`,
        options,
      );
      return text(log!);
    };
    const orWhyNot = (reading: Promise<string>): Promise<string> =>
      reading.catch((cause) => `Could not be read: ${messageOf(cause)}`);
    // Not the spec, into which a patch may have put anything.
    save(
      `${host}/status.json`,
      JSON.stringify(
        own.map(({ metadata: { uid }, status }) => ({ name, uid, status })),
        null,
        2,
      ),
    );
    return Promise.all([
      orWhyNot(events()).then((content) => save(`${host}/events.txt`, content)),
      orWhyNot(serialConsole()).then((content) => save(`${host}/console.log`, content)),
    ]);
  };
  await Promise.all(plan.hosts.filter(({ name }) => hosts.includes(name)).map(saveHost));
  return files;
}
