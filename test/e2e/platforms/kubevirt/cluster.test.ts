import { createJobNamespace } from "../../../../sandbox/ci-job";
import type { TestCluster } from "../../cluster/cluster";
import { clusterContract } from "../../cluster/contract";

const NAMESPACE = "clusters";
const KINDS = [
  ["kubevirt.io/v1", "virtualmachines"],
  ["kubevirt.io/v1", "virtualmachineinstances"],
  ["cdi.kubevirt.io/v1beta1", "datavolumes"],
  ["networking.k8s.io/v1", "networkpolicies"],
  ["v1", "services"],
  ["v1", "secrets"],
] as const;

async function own({ job, infraId }: TestCluster, apiVersion: string, plural: string) {
  return (await job.list(apiVersion, plural)).filter(({ metadata }) => metadata.name.startsWith(infraId));
}

clusterContract({
  example: "kubevirt-cluster.yaml",
  harmfulChange: { controlPlane: { diskSizeGB: 200 } },

  async prepare(job, role) {
    if (role === "main") await createJobNamespace(job.admin, NAMESPACE);
    Object.assign(job, { namespace: NAMESPACE });
    return { namespace: NAMESPACE };
  },

  async objects(cluster) {
    const lists = KINDS.map(async ([apiVersion, plural]) =>
      (await own(cluster, apiVersion, plural)).map(({ metadata, spec, data }) => [
        `${plural}/${metadata.name}`,
        JSON.stringify([metadata.uid, spec, data]),
      ]),
    );
    return Object.fromEntries((await Promise.all(lists)).flat());
  },

  async bootedWith({ job }, host) {
    const name = (await job.vmi(host))?.spec.volumes[1].cloudInitConfigDrive.secretRef.name;
    const secret = (await job.secrets()).find(({ metadata }) => metadata.name === name);
    return secret && Buffer.from(secret.data.userdata, "base64").toString();
  },

  loseBootstrapMachine: ({ job, infraId }) => job.removeVm(`${infraId}-bootstrap`),

  async addMarked({ job, infraId }) {
    const metadata = { name: `${infraId}-router`, labels: { "muster/fleet": infraId } };
    await job.admin.request("POST", job.collection("v1", "services"), {
      body: { metadata, spec: { ports: [{ port: 443 }] } },
    });
    return metadata.name;
  },

  async whileBootstrapping(cluster) {
    const instances = await own(cluster, "kubevirt.io/v1", "virtualmachineinstances");
    const services = await own(cluster, "v1", "services");
    expect(services.map(({ spec }) => [spec.type, spec.ports.map(({ port }: any) => port)])).toEqual([
      ["LoadBalancer", [6443]],
      ["ClusterIP", [6443, 22623]],
    ]);
    for (const { spec } of services)
      for (const { metadata } of instances) expect(metadata.labels).toMatchObject(spec.selector);
    expect(await own(cluster, "cdi.kubevirt.io/v1beta1", "datavolumes")).toHaveLength(3);

    const rules = (await own(cluster, "networking.k8s.io/v1", "networkpolicies")).flatMap(({ spec }) => spec.ingress);
    expect(rules.map(({ from, ports }) => [from?.[0], ports?.map(({ port }: any) => port)])).toEqual([
      [{ ipBlock: { cidr: "203.0.113.0/24" } }, [22]],
      [{ podSelector: { matchLabels: { "muster/fleet": cluster.infraId } } }, undefined],
      [undefined, [6443, 80, 443]],
    ]);
  },
});
