import { createServer } from "node:net";
import { delimiter } from "node:path";
import { AzureSandbox } from "../../../../sandbox/azure/azure";
import { SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { CloudGuests } from "../../../../sandbox/cloud-guests";
import { listenOnLoopback } from "../../../../sandbox/ports";
import { scratchFolder } from "../../../support/files";
import { cloudGuests } from "../../support/cloud-guests";
import { useSandbox } from "../../support/job";
import { issue } from "../../support/pki";

/** An Azure of the calling file's own, in its process, so that a test can read its store and its writes. */
export function useAzure() {
  const newJob = useSandbox();
  const guests = new CloudGuests(scratchFolder(), process.env);
  const azure = new AzureSandbox(scratchFolder(), guests);
  // It holds the guests' port on 127.0.0.1, so that no other sandbox gets it.
  const holder = createServer();
  const bin = scratchFolder();
  let env: Record<string, string | undefined>;
  beforeAll(async () => {
    const port = await listenOnLoopback(holder);
    const { cert, key } = issue("azure", ["subjectAltName=IP:127.0.0.1"]);
    env = { ...(await azure.start({ cert, key }, bin, {})), ...(await guests.start(port)), MUSTER_SSH_PORT: `${port}` };
  });
  afterAll(async () => {
    holder.close();
    guests.stop();
    await azure.stop();
  });

  const things = (fleet: string): any[] =>
    azure.public.store
      .within(SUBSCRIPTION)
      .filter(({ type, tags }) => type.endsWith("/resourceGroups") && (tags as any)?.["muster-fleet"] === fleet)
      .flatMap(({ id }) => azure.public.store.within(id));
  const ofType = (fleet: string, wanted: string) => things(fleet).filter(({ type }) => type.endsWith(`/${wanted}`));
  return {
    azure,
    things,
    ofType,
    guestsOf: (fleet: string) => cloudGuests(env, "azure", fleet),
    /** As [host, id]. */
    vms: (fleet: string) =>
      ofType(fleet, "virtualMachines").map((vm): [string, string] => [vm.tags["muster-host"], vm.properties.vmId]),
    async newJob(extra: object = {}) {
      const job = await newJob({ pod: false, env: { ...env, ...extra } });
      job.env.PATH = [bin, job.env.PATH].join(delimiter);
      return job;
    },
  };
}
