import { Job } from "@pulumi/kubernetes/batch/v1/job";
import { Secret } from "@pulumi/kubernetes/core/v1/secret";
import type { input } from "@pulumi/kubernetes/types";
import * as pulumi from "@pulumi/pulumi";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import type { FleetHost } from "../fleet/fleet-host";
import { objectMetadata } from "../manifests";
import type { KubeVirtPlan } from "../fleet/plan";
import { marked, NO_AWAIT, type Site } from "../resources";
import { digest, withSuffix } from "../../../../lib/names";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { KeyPair } from "../../../../lib/ssh-keys";
import { playbookJobSpec, playbookSecretData } from "./job";

export interface PlaybookInputs {
  site: Site;
  connection: pulumi.Output<KubeSource>;
  plan: pulumi.Output<KubeVirtPlan>;
  openPlan: pulumi.Output<KubeVirtPlan>;
  hosts: pulumi.Output<FleetHost[]>;
  loginKey: pulumi.Output<KeyPair>;
  dependsOn: pulumi.Resource[];
}

/** Runs the fleet's playbook as a Job, whose name is a digest of all that calls for another run. */
export function runPlaybook(
  name: string,
  { site, connection, plan, openPlan, hosts, loginKey, dependsOn }: PlaybookInputs,
): void {
  const { parent } = site;
  const stringData = pulumi
    .all([plan, hosts, loginKey])
    .apply(([{ playbook }, all, key]) => playbookSecretData(playbook!, all, key.privateKey));
  const jobName = pulumi
    .all([openPlan, hosts, pulumi.unsecret(stringData)])
    .apply(([open, all, data]) =>
      withSuffix(`${open.identity.fleet}-playbook`, digest([open.playbook, data, machineVersions(open, all)])),
    );
  const metadata = pulumi.all([openPlan.identity, jobName]).apply(([identity, own]) => objectMetadata(identity, own));
  const secret = new Secret(
    name,
    { metadata: marked(site, metadata), stringData: pulumi.secret(stringData) },
    { parent },
  );
  const job = new Job(
    name,
    {
      // A Job that has failed stays to be looked at, and the next update replaces it.
      metadata: marked(site, metadata, { ...NO_AWAIT, "pulumi.com/replaceUnready": "true" }),
      spec: pulumi
        .all([openPlan, jobName])
        .apply(
          ([{ playbook, identity }, own]) =>
            playbookJobSpec(playbook!, identity.fleet, own) as unknown as input.batch.v1.JobSpec,
        ),
    },
    { parent, dependsOn: [secret, ...dependsOn], deleteBeforeReplace: true },
  );
  const waited = job.metadata.apply(({ name: own, namespace, uid }) => ({ name: own, namespace, uid }));
  new PackagedResource(
    "PlaybookRun",
    name,
    {
      connection,
      job: waited,
      imagePullGraceSeconds: openPlan.limits.imagePullGraceSeconds,
      timeoutSeconds: openPlan.apply(({ playbook }) => playbook!.timeoutSeconds),
    },
    { parent },
  );
}

/** A restart counts only where it wipes the root disk. */
function machineVersions({ hosts: planned }: KubeVirtPlan, hosts: FleetHost[]): unknown {
  return hosts.map(({ name, vm }) => {
    const { machine, objects } = planned.find((host) => host.name === name)!;
    return [vm.uid, objects.manifest.spec, machine.virtualMachine?.rootDisk ? "" : vm.instanceUid];
  });
}
