import http from "node:http";
import https from "node:https";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { messageOf, MusterError } from "../../../../lib/errors";
import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";
import { openWebSocket, UpgradeRefused } from "../../../../lib/kube/websocket";

const GROUP = "subresources.kubevirt.io";
const ANSWER_MS = 30_000;

type Action = "virtualmachines/restart" | "virtualmachineinstances/softreboot" | "virtualmachineinstances/reset";

/** Connects to the serial console of a running instance. */
export async function openConsole(client: KubeClient, vmi: LiveObject, signal: AbortSignal): Promise<Duplex> {
  const subresource = "virtualmachineinstances/console";
  const limit = AbortSignal.timeout(ANSWER_MS);
  try {
    return await openWebSocket(client, pathOf(subresource, vmi), "plain.kubevirt.io", AbortSignal.any([signal, limit]));
  } catch (error) {
    if (error instanceof UpgradeRefused && error.status === 403) throw missingRight("get", subresource, vmi);
    const reason = limit.aborted ? "no answer in time" : messageOf(error);
    throw new MusterError(`KubeVirt gives no console for ${vmi.metadata.name}: ${reason}`);
  }
}

/** Asks only once, unlike the client's own requests: after a lost answer, a second try would restart the VM twice. */
export async function requestAction(client: KubeClient, action: Action, vm: LiveObject, body: object): Promise<void> {
  const subject = `the ${action.split("/")[1]} of ${vm.metadata.name}`;
  const target = await client.requestOptions(pathOf(action, vm));
  const headers = { ...target.headers, "content-type": "application/json" };
  const options = { ...target, method: "PUT", headers, signal: AbortSignal.timeout(ANSWER_MS) };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    (target.protocol === "http:" ? http : https)
      .request(options, resolve)
      .on("error", reject)
      .end(Buffer.from(JSON.stringify(body)));
  }).catch((error) => {
    throw new MusterError(`No answer to ${subject}: ${messageOf(error)}. muster status shows whether it has begun.`);
  });
  const [status = 500, answer] = [response.statusCode, await text(response).catch(() => "")];
  if (status === 403) throw missingRight("update", action, vm);
  if (status >= 300)
    throw new MusterError(`KubeVirt refused ${subject}: ${new UpgradeRefused(status, answer).message}`);
}

function pathOf(subresource: string, { metadata: { namespace, name } }: LiveObject): string {
  const [plural, verb] = subresource.split("/");
  return `${collectionPath(`${GROUP}/v1`, plural!, namespace)}/${name}/${verb}`;
}

function missingRight(verb: string, subresource: string, { metadata }: LiveObject): MusterError {
  const file = subresource.startsWith("virtualmachines/") ? "role-extended.yaml" : "role.yaml";
  return new MusterError(
    `Missing rights in the namespace ${metadata.namespace}: ${verb} on ${subresource} in ${GROUP}. ` +
      `Bind the Role in muster's deploy/${file} to this account, or apply it again if it is an older one.`,
  );
}
