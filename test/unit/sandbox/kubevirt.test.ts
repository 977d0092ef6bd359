import { applyDefaults } from "../../../sandbox/kubevirt/defaults";
import { createCauses } from "../../../sandbox/kubevirt/rules";

function admitted(spec: any, domain: object = {}, metadata: object = {}) {
  const vmi: any = {
    metadata: { name: "a", ...metadata },
    spec: { ...spec, domain: { devices: {}, resources: { limits: { memory: "2048Mi", cpu: 2 } }, ...domain } },
  };
  applyDefaults(vmi);
  return { vmi, causes: [...createCauses(vmi)] };
}

const volume = { name: "a", containerDisk: { image: "x" } };
const boot = (cloudInitNoCloud: object) => ({ volumes: [{ name: "a", cloudInitNoCloud }] });
const disk = (settings: object) => ({ devices: { disks: [{ name: "a", ...settings }] } });
const nic = (settings: object) => ({ devices: { interfaces: [{ name: "a", ...settings }] } });

test("a sparse VMI is defaulted, inside its lists too", () => {
  const { vmi, causes } = admitted({ volumes: [volume] });
  expect(causes).toEqual([]);
  expect(vmi).toMatchObject({
    status: { phase: "Pending" },
    spec: {
      volumes: [{ containerDisk: { imagePullPolicy: "Always" } }],
      networks: [{ name: "default", pod: {} }],
      domain: {
        cpu: { sockets: 2, maxSockets: 8 },
        resources: { requests: { memory: "2Gi" } },
        devices: { disks: [{ name: "a", disk: { bus: "sata" } }] },
      },
    },
  });
});

test.each([
  [boot({ userDataBase64: Buffer.alloc(2049).toString("base64") }), {}, /exceeds 2048/],
  [boot({ userData: "x", secretRef: { name: "s" } }), {}, /only one userdata source/],
  [boot({}), {}, /must have a userdata/],
  [{ volumes: [volume, volume] }, {}, /used twice/],
  [{ volumes: [{ name: "a" }] }, {}, /exactly one source/],
  [{}, disk({}), /has no volume/],
  [{ volumes: [volume] }, disk({ disk: { bus: "ide" } }), /bus ide/],
  [{ volumes: [volume] }, disk({ serial: "a b" }), /invalid serial/],
  [{ volumes: [volume] }, disk({ bootOrder: 0 }), /at least 1/],
  [{}, nic({ bridge: {} }), /has no network/],
  [{ networks: [{ name: "a", pod: {} }] }, nic({}), /exactly one binding/],
  [{ networks: [{ name: "a", multus: { networkName: "m" } }] }, nic({ masquerade: {} }), /only on the pod network/],
  [{}, { resources: {} }, /no memory/],
  [{}, { resources: { requests: { memory: "2Gi" }, limits: { memory: "1Gi" } } }, /greater than its limit/],
  [{ readinessProbe: {} }, {}, /exactly one handler/],
  [{ accessCredentials: [{ sshPublicKey: { propagationMethod: { noCloud: {} } } }] }, {}, /needs a NoCloud volume/],
])("it refuses case %#", (spec, domain, expected) => {
  expect(admitted(spec, domain).causes).toEqual([expect.stringMatching(expected)]);
});

test("it refuses a reserved label", () => {
  expect(admitted({}, {}, { labels: { "kubevirt.io/nodeName": "n" } }).causes).toEqual([
    expect.stringContaining("reserved"),
  ]);
});
