import { howToGetIn } from "../../../cli/fleet/keep";
import { fleetColumns } from "../../../cli/list";
import { sshCommand } from "../../../cli/ssh";
import { asTable } from "../../../cli/table";
import { jobUrl } from "../../../lib/ci-job";

const NOW = Date.parse("2030-01-01T12:00:00Z");

test("list shows ages and expiries, and no control character from the cluster", () => {
  const common = { id: "abcdef", hosts: 2, cpus: 4, memoryBytes: 1.5 * 2 ** 30, owner: null, job: null, expires: null };
  const fleets: any[] = [
    { ...common, name: "owned", created: "2030-01-01T12:00:05Z", owner: "pod", job: "https://ci/\x1b[2J" },
    { ...common, name: "kept", created: "2030-01-01T11:30:00Z", kept: true, expires: "2030-01-01T13:30:00Z" },
    { ...common, name: "old", created: "2029-12-29T11:00:00Z", expires: "2030-01-01T11:00:00Z" },
  ];
  expect(asTable(fleets, fleetColumns(NOW)).split("\n")).toEqual([
    "NAME   ID      HOSTS  CPUS  MEMORY  AGE  EXPIRES         OWNER   JOB",
    "owned  abcdef  2      4     1.5Gi   0s   with its owner  pod     https://ci/ [2J",
    "kept   abcdef  2      4     1.5Gi   30m  in 90m          (kept)  -",
    "old    abcdef  2      4     1.5Gi   3d   expired         -       -",
  ]);
});

test.each([
  [{ CI_JOB_URL: "https://user:token@git.example/p/-/jobs/7?secret=1" }, "https://git.example/p/-/jobs/7"],
  [{ GITHUB_REPOSITORY: "o/r", GITHUB_RUN_ID: "9" }, "https://github.com/o/r/actions/runs/9/attempts/1"],
  [{ BUILD_URL: "http://jenkins.example/job/a/3/" }, "http://jenkins.example/job/a/3/"],
  [{ MUSTER_JOB_URL: "https://own.example/1", CI_JOB_URL: "https://git.example/2" }, "https://own.example/1"],
  [
    {
      ...{ PROW_JOB_ID: "p", JOB_NAME: "e2e", BUILD_ID: "5" },
      JOB_SPEC: '{"decoration_config":{"gcs_configuration":{"job_url_prefix":"https://prow.example/view/"}}}',
    },
    "https://prow.example/view/prowjob/e2e/5",
  ],
  [{ PROW_JOB_ID: "p", JOB_NAME: "e2e", BUILD_ID: "5", JOB_SPEC: "{" }, undefined],
  [{ BUILD_URL: "javascript:alert(1)" }, undefined],
])("the job's link in %j is %s", (env, expected) => {
  expect(jobUrl(env)).toBe(expected);
});

test("ssh pins the host key, and asks the agent only when muster has no key", () => {
  const host = { name: "web-0", address: "192.0.2.1", port: 22, user: "u", hostKey: "k", groups: [], vars: {} };
  const line = (key?: string, ...command: string[]) =>
    sshCommand(host, { sshOptions: [] }, { key, knownHosts: "/a b/known" }, command).join(" ");
  expect(line("/key", "a | b")).toMatch(
    /"\/a b\/known" -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes -- web-0 a \| b$/,
  );
  expect(line(undefined, "echo", "a | b")).toMatch(/StrictHostKeyChecking=yes -- web-0 echo 'a \| b'$/);
});

test("hosts that were kept beside older ones come with no command that would remove those too", () => {
  const kept = { name: "lab", namespace: "ci", id: "abcdef", hosts: ["new-0"], hasLongLived: false, hasKey: false };
  const text = howToGetIn({ ...kept, isWhole: false }, new Date(NOW));
  expect(text).toMatch(/^Kept new-0 of the fleet lab until 2030-01-01T12:00:00Z[^]*muster ssh new-0 .* --identity/);
  expect(text).not.toContain("muster down");
  expect(howToGetIn({ ...kept, isWhole: true }, new Date(NOW))).toMatch(
    /muster down --fleet lab\/abcdef --namespace ci$/,
  );
});
