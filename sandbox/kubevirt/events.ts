import { randomBytes } from "node:crypto";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";

export interface Subject {
  kind: string;
  namespace?: string;
  name: string;
  uid?: string;
}

/** Records a warning. `fields` give its time, by default as the kubelet and the controllers do. */
export async function recordWarning(
  client: KubeClient,
  subject: Subject,
  reason: string,
  message: string,
  fields: object = { lastTimestamp: new Date().toISOString().replace(/\.\d+/, "") },
): Promise<void> {
  const metadata = { name: `${subject.name}.${randomBytes(8).toString("hex")}` };
  const body = { metadata, involvedObject: subject, type: "Warning", reason, message, ...fields };
  await client.request("POST", collectionPath("v1", "events", subject.namespace), { body, tolerate: [403, 404] });
}
