import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "../lib/files";
import type { KubeClient } from "../lib/kube/client";
import { collectionPath, type LiveObject } from "../lib/kube/objects";
import type { Env } from "../lib/process";
import { ACCOUNTS } from "./control-plane";

const RBAC = "rbac.authorization.k8s.io";
const ALL_ROLES = ["role.yaml", "role-extended.yaml"];

/** A namespace in which the job's account has these of the Roles that muster ships, and nothing else. */
export async function createJobNamespace(admin: KubeClient, name: string, files: string[] = ALL_ROLES): Promise<void> {
  await admin.request("POST", collectionPath("v1", "namespaces"), { body: { metadata: { name } } });
  for (const file of files) {
    const role = parse(readFileSync(join(PACKAGE_ROOT, "deploy", file), "utf8")) as LiveObject;
    const binding = {
      metadata: role.metadata,
      roleRef: { apiGroup: RBAC, kind: "Role", name: role.metadata.name },
      subjects: [{ apiGroup: RBAC, kind: "User", name: ACCOUNTS.job[0] }],
    };
    await admin.request("POST", collectionPath(`${RBAC}/v1`, "roles", name), { body: role });
    await admin.request("POST", collectionPath(`${RBAC}/v1`, "rolebindings", name), { body: binding });
  }
}

/** A pod to own a fleet, and the variables that a runner would set for it. Nothing ever schedules it. */
export async function createJobPod(admin: KubeClient, namespace: string, name: string): Promise<Env> {
  const body = { metadata: { name }, spec: { containers: [{ name: "job", image: "job" }] } };
  const pod = await admin.request<LiveObject>("POST", collectionPath("v1", "pods", namespace), { body });
  return { POD_NAME: name, POD_UID: pod?.metadata.uid, POD_NAMESPACE: namespace };
}
