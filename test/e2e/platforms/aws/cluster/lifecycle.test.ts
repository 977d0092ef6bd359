import { cpSync, readFileSync, rmSync } from "node:fs";
import { REQUEST_LOG } from "../../../../../sandbox/aws/requests";
import { infraIdOf } from "../../../../support/assets";
import { awsInstall, REGION, type AwsChoices } from "../../../../support/aws-assets";
import { eventually, ok } from "../../../../support/program";
import { TestCluster } from "../../../cluster/cluster";
import { useOwnSandbox, type Job } from "../../../support/job";
import { longDescribe } from "../../../support/long";
import { asRole, connectTo, named, tagOf } from "./account";
import { accountOf, awsFixture, machineOf, runCluster } from "./fixture";
import { usersNetwork } from "./network";

const MINUTES = 60_000;
/** What the sandbox has in us-west-2. */
const RHCOS_ELSEWHERE = { id: "ami-c7ce71bcf4c794ab7", region: "us-west-2" };

function clusterIn(job: Job, clusterName: string, choices: AwsChoices = {}, changes: object = {}) {
  const names = { clusterName, infraId: infraIdOf(clusterName), naming: "newer" as const };
  return new TestCluster(
    job,
    "aws.yaml",
    clusterName,
    changes,
    awsInstall(names, { zones: [`${REGION}a`], ...choices }),
  );
}

longDescribe("a cluster on AWS", () => {
  const newJob = useOwnSandbox({ aws: true });

  test(
    "survives kill -9 in each stage, and is swept once its state is lost",
    async () => {
      const cluster = clusterIn(await newJob({ pod: false }), "killed");
      const { job } = cluster;
      const killAfter = async (request: string) => {
        const running = cluster.start("up");
        await eventually(
          () => running.child.exitCode !== null || readFileSync(job.env[REQUEST_LOG]!).includes(request),
        );
        running.child.kill("SIGKILL");
        expect(await running.result).toEqual(expect.objectContaining({ status: null }));
      };
      await killAfter('"CreateNatGateway"');
      await killAfter('"CreateListener"');
      await killAfter("<CreateHostedZoneRequest");
      await killAfter(`"${cluster.infraId}-master-0"`);
      const host = `${cluster.infraId}-master-0`;
      const { InstanceId } = (await machineOf(cluster, host))!;
      expect((await ok(cluster.muster("up"))).stderr).toContain("Took over");
      expect((await machineOf(cluster, host))!.InstanceId).toBe(InstanceId);
      expect(cluster.assets.secrets.filter((secret) => cluster.stateText().includes(secret))).toEqual([]);
      expect(Object.keys(await awsFixture.objects(cluster)).filter((it) => it.endsWith(" again"))).toEqual([]);
      expect(Object.values(await awsFixture.lookedUp!(cluster))).not.toContain(false);

      await runCluster(cluster);
      const before = await awsFixture.objects(cluster);
      expect((await ok(cluster.muster("up"))).stderr).not.toMatch(/created|updated|replaced|deleted|Removed/);
      rmSync(job.path(".muster"), { recursive: true });
      expect((await cluster.muster("up")).stderr).toContain("exists, and this stack's state does not know it");
      expect(await cluster.muster("down")).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("muster sweep --yes"),
      });
      expect(await awsFixture.objects(cluster)).toEqual(before);
      await ok(cluster.muster("sweep", "--yes"));
      expect(await awsFixture.objects(cluster)).toEqual({});
    },
    15 * MINUTES,
  );

  test(
    "lives in the user's network under plain Pulumi, and leaves it as it was",
    async () => {
      const job = await newJob({ pod: false });
      const aws = connectTo(job.env);
      const theirs = await usersNetwork(aws, "guest");
      const choices = {
        image: null,
        subnets: { nodes: { [theirs.zone]: theirs.inner }, others: [theirs.outer] },
        platform: { hostedZone: theirs.privateZone, defaultMachinePlatform: { iamRole: theirs.role } },
        master: { iamInstanceProfile: { id: theirs.profile } },
      };
      const cluster = clusterIn(job, "guest", choices, { image: RHCOS_ELSEWHERE });
      const marks = async () => {
        const tagged = [
          ...(await aws.ec2.describeSubnets({ SubnetIds: [theirs.inner, theirs.outer] })).Subnets!,
          (await aws.route53.listTagsForResource({ ResourceType: "hostedzone", ResourceId: theirs.privateZone }))
            .ResourceTagSet,
          (await aws.iam.getRole({ RoleName: theirs.role })).Role,
          (await aws.iam.getInstanceProfile({ InstanceProfileName: theirs.profile })).InstanceProfile,
        ];
        return tagged.map((it) => tagOf(it, `kubernetes.io/cluster/${cluster.infraId}`));
      };
      const before = await awsFixture.objects(cluster);
      await job.usePlainPulumi("cluster.yaml");
      await ok(job.pulumi("up", "--yes", "--skip-preview"));
      expect(await marks()).toEqual(Array(5).fill("shared"));
      const [copy] = (await aws.ec2.describeImages(named(`${cluster.infraId}-ami-${REGION}`))).Images!;
      const master = await machineOf(cluster, `${cluster.infraId}-master-0`);
      expect(master).toMatchObject({ SubnetId: theirs.inner, ImageId: copy!.ImageId });

      await runCluster(cluster);
      const running = await awsFixture.objects(cluster);
      await ok(job.pulumi("preview", "--refresh", "--expect-no-changes"));
      const own = { ...job.env };
      Object.assign(job.env, await asRole(own, "arn:aws:iam::999999999999:role/other"));
      for (const verb of ["up", "refresh", "destroy"])
        expect((await job.pulumi(verb, "--yes", "--skip-preview")).output).toMatch(/999999999999/);
      Object.assign(job.env, own, { AWS_SESSION_TOKEN: undefined });
      expect(await awsFixture.objects(cluster)).toEqual(running);

      await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
      expect(await awsFixture.objects(cluster)).toEqual(before);
      expect(await marks()).toEqual(Array(5).fill(undefined));
    },
    15 * MINUTES,
  );

  test(
    "that another state has made again is not touched by the first one's up or down",
    async () => {
      const first = clusterIn(await newJob({ pod: false }), "again");
      const killed = first.start("up");
      await killed.printed(/created master-profile/);
      killed.child.kill("SIGKILL");
      await killed.result;
      await ok(first.muster("sweep", "--yes"));

      const second = clusterIn(await newJob({ pod: false }), "again");
      cpSync(first.job.path("assets"), second.job.path("assets"), { recursive: true });
      await ok(second.muster("up"));
      const before = await awsFixture.objects(second);
      expect((await first.muster("up")).stderr).toContain("Another stack has made the cluster");
      expect((await first.muster("down")).stderr).toContain("is not known to be this stack's");
      expect(await awsFixture.objects(second)).toEqual(before);
      const { PolicyNames } = await accountOf(second).iam.listRolePolicies({
        RoleName: `${second.infraId}-master-role`,
      });
      expect(PolicyNames).toHaveLength(1);
    },
    15 * MINUTES,
  );
});
