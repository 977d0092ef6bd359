import { createServer, type Server } from "node:https";
import { json } from "node:stream/consumers";
import { messageOf } from "../../lib/errors";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { ACCOUNTS } from "../control-plane";
import { applyDefaults } from "./defaults";
import { createCauses, updateCauses } from "./rules";
import { readScript } from "./script";
import type { Vmi } from "./vmi";

interface Review {
  request: { uid: string; userInfo: { username: string }; object: Vmi; oldObject: Vmi | null };
}

/** KubeVirt's two webhooks for VMIs, at /mutate and /validate. */
export function createAdmissionServer(tls: { cert: string; key: string }, client: KubeClient): Server {
  return createServer(tls, (request, response) => {
    const answer = async (): Promise<void> => {
      const { request: asked } = (await json(request)) as Review;
      const decide = request.url?.startsWith("/mutate") ? mutate : validate;
      const isKubeVirt = asked.userInfo.username === ACCOUNTS.kubevirt[0];
      const verdict = isKubeVirt
        ? {}
        : await Promise.resolve(asked)
            .then((it) => decide(it, client))
            .catch((error) => denial(400, messageOf(error)));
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
      name: `virtualmachineinstances-${path}.kubevirt.io`,
      clientConfig: { url: `https://127.0.0.1:${port}/${path}`, caBundle: Buffer.from(certificate).toString("base64") },
      rules: [
        {
          apiGroups: ["kubevirt.io"],
          apiVersions: ["v1"],
          resources: ["virtualmachineinstances"],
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

async function mutate({ object, oldObject }: Review["request"], client: KubeClient): Promise<object> {
  // Only KubeVirt itself may write the status; anyone else's edit is silently undone.
  if (oldObject) object.status = oldObject.status ?? {};
  else {
    applyDefaults(object);
    if ((await readScript(client, object)).includes("inject-mac")) injectMacs(object);
  }
  const patch = (["metadata", "spec", "status"] as const).map((key) => ({
    op: "add",
    path: `/${key}`,
    value: object[key],
  }));
  return { patchType: "JSONPatch", patch: Buffer.from(JSON.stringify(patch)).toString("base64") };
}

/** As a third party's webhook would. */
function injectMacs({ metadata, spec }: Vmi): void {
  spec.domain.devices.interfaces?.forEach(
    (nic, i) => (nic.macAddress ??= `02:00:00:00:00:${String(i + 1).padStart(2, "0")}`),
  );
  metadata.annotations = { ...metadata.annotations, "kubemacpool.io/transaction-timestamp": new Date().toISOString() };
}

function validate({ object, oldObject }: Review["request"]): object {
  const causes = [...(oldObject ? updateCauses(object, oldObject) : createCauses(object))].slice(0, 10);
  return causes.length > 0 ? denial(422, causes.join(", ")) : {};
}

function denial(code: number, message: string): object {
  return { allowed: false, status: { code, message, reason: code === 422 ? "Invalid" : "BadRequest" } };
}
