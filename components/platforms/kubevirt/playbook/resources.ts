import { Job } from "@pulumi/kubernetes/batch/v1/job";
import { Secret } from "@pulumi/kubernetes/core/v1/secret";
import type { input } from "@pulumi/kubernetes/types";
import * as pulumi from "@pulumi/pulumi";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import type { FleetHost } from "../fleet/fleet-host";
import { objectMetadata } from "../manifests";
import type { KubeVirtPlan } from "../fleet/plan";
import { marked, NO_AWAIT, type Scope } from "../resources";
import { digest, withSuffix } from "../../../../lib/names";
import type { KeyPair } from "../../../../lib/ssh-keys";
import { playbookJobSpec, playbookSecretData } from "./job";
import { PlaybookRun } from "./run-resource";

export interface PlaybookInputs {
  scope: Scope;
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
  { scope, connection, plan, openPlan, hosts, loginKey, dependsOn }: PlaybookInputs,
): void {
  const { parent } = scope;
  const entries = pulumi
    .all([plan, hosts, loginKey])
    .apply(([{ playbook }, all, key]) => playbookSecretData(playbook!, all, key.privateKey));
  const jobName = pulumi
    .all([openPlan, hosts, pulumi.unsecret(entries)])
    .apply(([open, all, data]) =>
      withSuffix(`${open.identity.fleet}-playbook`, digest([open.playbook, data, machineVersions(open, all)])),
    );
  const metadata = pulumi.all([openPlan.identity, jobName]).apply(([identity, own]) => objectMetadata(identity, own));
  const stringData = entries.apply((all) =>
    Object.fromEntries(
      Object.entries(all).flatMap(([key, it]) => (typeof it === "string" ? [[key, it] as const] : [])),
    ),
  );
  const data = pulumi.unsecret(entries).apply((all) => {
    const binary = Object.entries(all).flatMap(([key, it]) => (typeof it === "string" ? [] : [[key, it.base64]]));
    return binary.length > 0 ? pulumi.secret(Object.fromEntries(binary) as object) : undefined;
  });
  const secret = new Secret(
    name,
    { metadata: marked(scope, metadata), stringData: pulumi.secret(stringData) },
    // As an argument, an absent `data` would be stored as a secret null, which changes a Secret that has only text.
    { parent, transformations: [({ props, opts }) => ({ props: { ...props, data }, opts })] },
  );
  const job = new Job(
    name,
    {
      // A Job that has failed stays to be looked at, and the next update replaces it.
      metadata: marked(scope, metadata, { ...NO_AWAIT, "pulumi.com/replaceUnready": "true" }),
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
  new PlaybookRun(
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

/** What identifies each VM for the playbook. A restart makes it a new one unless its root disk lasts. */
function machineVersions({ hosts: planned }: KubeVirtPlan, hosts: FleetHost[]): unknown {
  return hosts.map(({ name, vm }) => {
    const { machine, objects } = planned.find((host) => host.name === name)!;
    return [vm.uid, objects.manifest.spec, machine.virtualMachine?.rootDisk ? "" : vm.instanceUid];
  });
}
