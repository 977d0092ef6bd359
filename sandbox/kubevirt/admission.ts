import { createServer, type Server } from "node:https";
import { json } from "node:stream/consumers";
import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { ACCOUNTS } from "../control-plane";
import { applyDefaults } from "./defaults";
import { createCauses, updateCauses } from "./rules";
import { readScript } from "./script";
import { mutateVm, vmCauses, type Vm } from "./vm-admission";
import type { Vmi } from "./vmi";

interface Review {
  request: { uid: string; kind: { kind: string }; userInfo: { username: string }; object: Vmi; oldObject: Vmi | null };
}

/** KubeVirt's two webhooks for VMIs and VirtualMachines, at /mutate and /validate. */
export function createAdmissionServer(tls: { cert: string; key: string }, client: KubeClient): Server {
  // The API server keeps connections, and fails a request that meets one as Node closes it for being idle.
  return createServer({ ...tls, keepAliveTimeout: 0 }, (request, response) => {
    const answer = async (): Promise<void> => {
      const { request: asked } = (await json(request)) as Review;
      const verdict = await decide(request.url ?? "", asked, client).catch((error) => denial(400, messageOf(error)));
      const review = {
        apiVersion: "admission.k8s.io/v1",
        kind: "AdmissionReview",
        response: { uid: asked.uid, allowed: true, ...verdict },
      };
      response.setHeader("content-type", "application/json").end(JSON.stringify(review));
    };
    answer().catch(() => response.destroy());
  });
}

export async function registerWebhooks(client: KubeClient, port: number, certificate: string): Promise<void> {
  for (const [kind, path] of [
    ["mutating", "mutate"],
    ["validating", "validate"],
  ]) {
    const webhook = {
      name: `${path}.kubevirt.io`,
      clientConfig: { url: `https://127.0.0.1:${port}/${path}`, caBundle: Buffer.from(certificate).toString("base64") },
      rules: [
        {
          apiGroups: ["kubevirt.io"],
          apiVersions: ["v1"],
          resources: ["virtualmachineinstances", "virtualmachines"],
          operations: ["CREATE", "UPDATE"],
        },
      ],
      failurePolicy: "Fail",
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    await client.request("POST", collectionPath("admissionregistration.k8s.io/v1", `${kind}webhookconfigurations`), {
      body: { metadata: { name: "virt-api" }, webhooks: [webhook] },
    });
  }
}

async function decide(path: string, asked: Review["request"], client: KubeClient): Promise<object> {
  const { object, oldObject, kind, userInfo } = asked;
  if (oldObject && userInfo.username === ACCOUNTS.kubevirt[0]) return {};
  const vm = kind.kind === "VirtualMachine" && (object as unknown as Vm);
  if (path.startsWith("/validate")) {
    const causes = [...(vm ? vmCauses(vm) : oldObject ? updateCauses(object, oldObject) : createCauses(object))];
    return causes.length > 0 ? denial(422, causes.slice(0, 10).join(", ")) : {};
  }
  if (vm) mutateVm(vm, oldObject as Vm | null);
  // Only KubeVirt itself may write a VMI's status; anyone else's edit is silently undone.
  else if (oldObject) object.status = oldObject.status ?? {};
  else {
    applyDefaults(object);
    if ((await readScript(client, object)).includes("inject-mac")) injectMacs(object);
  }
  const keys = (["metadata", "spec", "status"] as const).filter((key) => object[key]);
  const patch = keys.map((key) => ({ op: "add", path: `/${key}`, value: object[key] }));
  return { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
}

/** As a third party's webhook would. */
function injectMacs({ metadata, spec }: Vmi): void {
  spec.domain.devices.interfaces?.forEach(
    (nic, i) => (nic.macAddress ??= `02:00:00:00:00:${String(i + 1).padStart(2, "0")}`),
  );
  metadata.annotations = { ...metadata.annotations, "kubemacpool.io/transaction-timestamp": new Date().toISOString() };
}

function denial(code: number, message: string): object {
  return { allowed: false, status: { code, message, reason: code === 422 ? "Invalid" : "BadRequest" } };
}
