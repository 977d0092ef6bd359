import { collectionPath } from "../../lib/kube/objects";
import { createJobPod } from "../../sandbox/ci-job";
import { BASE_ZONE, SUBSCRIPTION, type ResourceManager } from "../../sandbox/azure/resource-manager";
import type { Sandbox } from "../../sandbox/sandbox";
import { createJob } from "../e2e/support/job";
import { eventually, ok } from "../support/program";

const MODEL = "model-fleet";
const KUBEVIRT = "kubevirt.io/v1";

/** Someone else's long-lived fleets. muster makes one with an owner pod and one without, and the others are copies. */
export class Neighbours {
  private readonly models = new Map<boolean, Promise<Record<"secret" | "vm", any>>>();

  constructor(private readonly workshop: () => Promise<Sandbox>) {}

  /** Where there is no KubeVirt, the fleet's Secret stands for it. */
  async moveIn({ controlPlane }: Sandbox, namespace: string, name: string, hasOwnerPod = false) {
    const admin = controlPlane.client("admin");
    if (!this.models.has(hasOwnerPod)) this.models.set(hasOwnerPod, this.makeModel(hasOwnerPod));
    const { secret, vm } = await this.models.get(hasOwnerPod)!;
    const { POD_NAME, POD_UID } = hasOwnerPod ? await createJobPod(admin, namespace, "neighbour") : ({} as never);
    const copy = ({ apiVersion, kind, metadata, spec, data }: any, plural: string) => {
      const { labels, annotations, ownerReferences } = metadata;
      const owners = ownerReferences?.map((owner: object) => ({ ...owner, name: POD_NAME, uid: POD_UID }));
      const object = {
        apiVersion,
        kind,
        metadata: { name: metadata.name, labels, annotations, ownerReferences: owners },
        spec,
        data,
      };
      const body = JSON.parse(JSON.stringify(object).replaceAll(MODEL, name));
      return admin.request<any>("POST", collectionPath(apiVersion, plural, namespace), { body, tolerate: [404] });
    };
    await copy(secret, "secrets");
    const made = await copy(vm, "virtualmachines");
    if (made)
      await eventually(() =>
        admin.get(`${collectionPath(KUBEVIRT, "virtualmachineinstances", namespace)}/${made.metadata.name}`),
      );
  }

  private async makeModel(pod: boolean) {
    const job = await createJob(await this.workshop(), `model-${pod}`, { pod, extended: true });
    job.fleet(
      { db: { virtualMachine: { rootDisk: { size: "10Gi" } } } },
      { name: MODEL, ...(!pod && { owner: false }) },
    );
    await ok(job.up("--wait=address"));
    return { secret: (await job.secrets())[0], vm: (await job.list(KUBEVIRT, "virtualmachines"))[0] };
  }
}

/** A group, a disk and a record of another installation, whose id begins with this one's. */
export function seedAzureNeighbour({ store }: ResourceManager, clusterName: string, infraId: string) {
  const tags = { [`kubernetes.io_cluster.${infraId}x`]: "owned" };
  const group = `${SUBSCRIPTION}/resourceGroups/${infraId}x-rg`;
  for (const id of [group, `${group}/providers/Microsoft.Compute/disks/${infraId}x-master-0_OSDisk`])
    store.save(store.draft(id, { tags }));
  store.save(store.draft(`${BASE_ZONE}/A/api.${clusterName}-x`, { properties: { metadata: tags } }));
}
