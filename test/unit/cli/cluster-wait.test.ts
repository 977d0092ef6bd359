import type { Read } from "../../../cli/cluster/api";
import { findConsoleUrl } from "../../../cli/cluster/console-url";
import { BOOTSTRAP, INSTALL } from "../../../cli/cluster/milestones";
import { waitFor } from "../../../cli/cluster/wait";

/** A cluster that has these objects, by the end of their path. */
const having =
  (objects: Record<string, unknown>): Read =>
  async (path) =>
    Object.entries(objects).find(([end]) => path.endsWith(end))?.[1] as any;
const conditions = (...all: string[]) => ({
  status: {
    conditions: all
      .map((it) => it.split(" "))
      .map(([type, status, reason, message]) => ({ type, status, reason, message })),
  },
});
const COMPLETE = { "configmaps/bootstrap": { data: { status: "complete" } } };

test.each([
  [["EtcdRunningInCluster True EnoughEtcdMembers"], false],
  [["EtcdRunningInCluster True EnoughEtcdMembers", "EtcdBootstrapMemberRemoved True"], true],
  [["EtcdRunningInCluster True BootstrapAlreadyRemoved"], true],
  [["EtcdBootstrapMemberRemoved False"], false],
  [[], false],
])("with the etcd operator's conditions %j, the bootstrap may go: %s", async (given, isReached) => {
  expect(await BOOTSTRAP.look(having({ ...COMPLETE, "etcds/cluster": conditions(...given) }))).toMatchObject({
    isReached,
  });
});

test("a missing Etcd object frees the bootstrap only where its kind is not defined", async () => {
  expect((await BOOTSTRAP.look(having({ ...COMPLETE, "etcds.operator.openshift.io": {} }))).isReached).toBe(false);
  expect((await BOOTSTRAP.look(having(COMPLETE))).isReached).toBe(true);
});

test("a timeout tells what was last seen, also when the API is away by then", async () => {
  const operator = (name: string, ...all: string[]) => ({ metadata: { name }, ...conditions(...all) });
  const request = (name: string, signer: string, ...all: string[]) => ({
    ...operator(name, ...all),
    spec: { signerName: `kubernetes.io/${signer}` },
  });
  const answers = having({
    "clusterversions/version": conditions("Available False"),
    clusteroperators: {
      items: [
        operator("dns", "Available True", "Degraded False"),
        operator("etcd", "Available True", "Degraded True Sick one\n\u001b[2Jtwo"),
        operator("console"),
      ],
    },
    certificatesigningrequests: {
      items: [
        request("csr-1", "kubelet-serving"),
        request("csr-2", "kubelet-serving", "Approved True"),
        request("u", "x"),
      ],
    },
  });
  let calls = 0;
  const read: Read = (path) => (++calls > 3 ? Promise.reject(new Error("Connection refused.")) : answers(path));
  const options = { timeoutSeconds: 1, intervalMs: 100, onProgress() {}, signal: new AbortController().signal };
  const error: any = await waitFor(INSTALL, read, options).catch((it) => it);
  expect(error.message.split("\n")).toEqual([
    "The install did not finish in 1s. Connection refused.",
    "Before that, the API answers; the install is not complete.",
    "These operators are not ready:",
    "  etcd is degraded: one [2Jtwo",
    "  console has not reported yet",
    "Nodes wait to be let in. Check their requests, then: oc adm certificate approve csr-1",
  ]);
});

test.each([
  [{ "consoles/cluster": { status: { consoleURL: "https://own.example.com" } } }, "https://own.example.com"],
  [{ "routes/console": { spec: { host: "route.example.com" } } }, "https://route.example.com"],
  [{ "clusterversions/version": { status: { capabilities: { knownCapabilities: ["Console"] } } } }, undefined],
])("with %j the console is %s", async (objects, url) => {
  const identity = { infraId: "demo-x7k2p", clusterName: "demo", baseDomain: "example.com" };
  expect(await findConsoleUrl(having(objects), identity)).toBe(url);
});
