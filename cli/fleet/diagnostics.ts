import { join } from "node:path";
import { text } from "node:stream/consumers";
import { HOST_ANNOTATION } from "../../components/kubevirt/marks";
import type { FleetPlan } from "../../components/kubevirt/plan";
import { vmisPath, vmsPath, type LiveVmi } from "../../components/kubevirt/vmi";
import { fleetSelector } from "../../components/kubevirt/wait";
import { isRecord } from "../../components/merge";
import { messageOf } from "../../lib/errors";
import { writeByRename } from "../../lib/files";
import { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";

interface KubeEvent {
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string;
  involvedObject: { kind?: string; name?: string; uid?: string };
}

/** The error must not wait for a cluster that has stopped answering. */
const PATIENCE_MS = 3000;

/** Saves the error, and the status, events and serial console of each host that it names. What cannot be read says so. */
export async function saveDiagnostics(folder: string, plan: FleetPlan, error: string): Promise<void> {
  const { namespace } = plan.identity;
  const redact = redactor(plan);
  const save = (file: string, content: string): void =>
    writeByRename(join(folder, file), `${redact(content).trimEnd()}\n`);
  save("error.txt", error);

  const client = KubeClient.connect();
  const options = { signal: AbortSignal.timeout(PATIENCE_MS), patienceSeconds: 0 };
  const list = async <T>(path: string, query: Record<string, string>): Promise<T[]> =>
    (await client.list<T>(path, query, options)).items;
  const ofFleet = <T>(path: string): Promise<T[]> => list<T>(path, fleetSelector(plan.identity)).catch(() => []);
  const podsPath = collectionPath("v1", "pods", namespace);
  const [vms, vmis, pods] = await Promise.all([
    ofFleet<LiveVmi>(vmsPath(namespace)),
    ofFleet<LiveVmi>(vmisPath(namespace)),
    ofFleet<LiveObject>(podsPath),
  ]);

  const words = new Set(error.split(/[\s:]+/));
  const failed = plan.hosts.filter(({ name }) => words.has(name) || words.has(`fleet-${name}`));
  const saveHost = async ({ name: host, objects: { manifest } }: FleetPlan["hosts"][number]): Promise<unknown> => {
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
      const all = (await Promise.all([name, ...(pod ? [pod.metadata.name] : [])].map(about))).flat();
      const lines = all.map((event) =>
        [event.lastTimestamp, event.type, event.involvedObject.kind, `${event.reason}:`, event.message].join(" "),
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
  await Promise.all(failed.map(saveHost));
}

/** Keys of boot data whose values name things, and are what one searches a console for. */
const HARMLESS = ["name", "path", "packages", "device", "permissions", "owner", "shell", "groups", "version"];

/** A guest can print anything that it was given. So private keys go, and every line and long word of the user's boot data. */
function redactor({ hosts }: FleetPlan): (content: string) => string {
  const texts = (value: unknown): string[] => {
    if (Array.isArray(value)) return value.flatMap(texts);
    if (isRecord(value))
      return Object.entries(value).flatMap(([key, item]) => (HARMLESS.includes(key) ? [] : texts(item)));
    return typeof value === "string" ? [value] : [];
  };
  const given = [...new Set(hosts.map(({ machine }) => machine))].flatMap(({ bootConfigs, networkData }) =>
    texts([bootConfigs, networkData]),
  );
  const pieces = given.flatMap((value) => [
    ...value.split("\n").map((line) => line.trim()),
    ...value.split(/[\s"'=:,]+/),
  ]);
  const secrets = [...new Set(pieces)].filter((piece) => piece.length >= 6).sort((a, b) => b.length - a.length);
  return (content) =>
    secrets.reduce(
      (result, secret) => result.replaceAll(secret, "[redacted]"),
      content
        .replace(/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g, "[redacted]")
        .replace(/;base64,[\w+/=]+/g, ";base64,[redacted]"),
    );
}
