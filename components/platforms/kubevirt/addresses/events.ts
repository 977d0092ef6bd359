import { timeOf, type KubeEvent, type LiveVmi } from "../live-objects";

/** Kubernetes cuts a generated name's prefix to this length, and adds five characters. */
const PREFIX_LENGTH = 58;
const SUFFIX_LENGTH = 5;

/** A namespace's events, by what they are about. Every list that it returns has the oldest first. */
export class EventLog {
  /** False until events have been listed, and for good without the right to. */
  isKnown = false;
  private readonly subjects = new Map<string, Map<string, KubeEvent>>();

  addAll(events: KubeEvent[]): void {
    this.isKnown = true;
    for (const event of events) this.add(event);
  }

  add(event: KubeEvent): void {
    const { kind, name = "" } = event.involvedObject;
    const subject = `${kind}/${kind === "Pod" ? name.slice(0, -SUFFIX_LENGTH).slice(0, PREFIX_LENGTH) : name}`;
    const known = this.subjects.get(subject) ?? new Map<string, KubeEvent>();
    this.subjects.set(subject, known.set(event.metadata.uid, event));
  }

  about(kind: string, name: string): KubeEvent[] {
    const events = [...(this.subjects.get(`${kind}/${name}`)?.values() ?? [])];
    // Times are whole seconds, and a server numbers its writes in order.
    const version = ({ metadata }: KubeEvent): number => Number(metadata.resourceVersion);
    return events.sort((a, b) => timeOf(a).localeCompare(timeOf(b)) || version(a) - version(b));
  }

  /** Events outlive their object, so those of an earlier instance with the same name are left out. */
  ofInstance({ metadata: { name, uid } }: LiveVmi): KubeEvent[] {
    return this.about("VirtualMachineInstance", name).filter(({ involvedObject }) => involvedObject.uid === uid);
  }

  /** Once the pod is gone the instance no longer names it, and only their age tells its events from a forerunner's. */
  ofLauncher({ metadata: { name, creationTimestamp = "" }, status }: LiveVmi): KubeEvent[] {
    const pods = Object.keys(status?.activePods ?? {});
    return this.about("Pod", `virt-launcher-${name}-`.slice(0, PREFIX_LENGTH)).filter((event) =>
      pods.length > 0
        ? pods.includes(event.involvedObject.uid ?? "")
        : status?.phase !== "Pending" && (event.metadata.creationTimestamp ?? "") >= creationTimestamp,
    );
  }
}

export function isWarning({ type }: KubeEvent): boolean {
  return type === "Warning";
}
