import type { List } from "../../lib/kube/objects";
import { shellQuote } from "../../lib/process";
import { conditionOf, oneLine, type Read, type WithConditions } from "./api";

/** The conditions of an operator that is not ready, the gravest first. */
const UNREADY = [
  { type: "Available", status: "False", word: "is not available" },
  { type: "Degraded", status: "True", word: "is degraded" },
  { type: "Progressing", status: "True", word: "is progressing" },
];

/** One line for each ClusterOperator that is not ready. */
export async function findUnreadyOperators(read: Read): Promise<string[]> {
  const list = await read<List<WithConditions>>("/apis/config.openshift.io/v1/clusteroperators");
  return (list?.items ?? []).flatMap((operator) => {
    const { name } = operator.metadata;
    const unready = UNREADY.find(({ type, status }) => conditionOf(operator, type)?.status === status);
    if (!unready) return conditionOf(operator, "Available")?.status === "True" ? [] : [`${name} has not reported yet`];
    const { message, reason } = conditionOf(operator, unready.type)!;
    const why = message || reason;
    return [`${name} ${unready.word}${why ? `: ${oneLine(why)}` : ""}`];
  });
}

const NODE_SIGNERS = ["kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving"];

/** The names of the nodes' certificate requests that nobody has answered. */
export async function findPendingNodes(read: Read): Promise<string[]> {
  type Request = WithConditions & { spec: { signerName: string } };
  const list = await read<List<Request>>("/apis/certificates.k8s.io/v1/certificatesigningrequests");
  return (list?.items ?? [])
    .filter(({ spec, status }) => NODE_SIGNERS.includes(spec.signerName) && !status?.conditions?.length)
    .map(({ metadata }) => metadata.name);
}

/** muster approves none itself: nothing in a request proves which machine sent it. */
export function approvalAdvice(requests: string[]): string {
  const names = requests.map((name) => shellQuote(oneLine(name))).join(" ");
  return `wait to be let in. Check their requests, then: oc adm certificate approve ${names}`;
}
