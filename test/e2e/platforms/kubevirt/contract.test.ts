import { eventually } from "../../../support/program";
import { fleetContract } from "../../fleet/contract";
import { useSandbox, type Job } from "../../support/job";

const newJob = useSandbox();
let namespace: string | undefined;
const ofFleet = (objects: any[], fleet: string) =>
  objects.filter(({ metadata }) => metadata.labels?.["muster/fleet"] === fleet && !metadata.deletionTimestamp);

fleetContract<Job>({
  platform: "kubevirt",
  async newJob() {
    const job = await newJob({ namespace, pod: false });
    namespace = job.namespace;
    return job;
  },
  vms: async (job, fleet) =>
    ofFleet(await job.vmis(), fleet).map(({ metadata }) => [metadata.annotations["muster/host"], metadata.uid]),
  things: async (job, fleet) => ofFleet(await job.objects(), fleet).map(({ metadata }) => metadata.uid),
  async vanish(job, fleet, host) {
    const [vmi] = ofFleet(await job.vmis(), fleet).filter(
      ({ metadata }) => metadata.annotations["muster/host"] === host,
    );
    const path = `${job.collection("kubevirt.io/v1", "virtualmachineinstances")}/${vmi.metadata.name}`;
    await job.admin.request("DELETE", path);
    await eventually(async () => !(await job.admin.get(path)));
  },
  async fill(job) {
    await job.script({ all: "unschedulable" });
    return () => job.script({});
  },
});
