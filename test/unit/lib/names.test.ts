import fc from "fast-check";
import { holderId, jobName } from "../../../lib/ci-job";
import { dnsLabel, labelValue } from "../../../lib/names";

test("any text becomes a valid name and label, and near twins stay distinct", () => {
  const texts = fc.oneof(
    fc.string({ unit: "binary", maxLength: 90, size: "max" }),
    fc.stringMatching(/^[a-z-]{55,70}$/),
  );
  const property = fc.property(texts, (text) => {
    expect(dnsLabel(text)).toMatch(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/);
    expect(labelValue(text)).toMatch(/^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/);
    expect(new Set([text, `${text}/`, `${text}.`, `${text}a`, `${text}A`].map((twin) => dnsLabel(twin))).size).toBe(5);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a valid name is kept", () => {
  expect([dnsLabel("smoke-1"), labelValue("Ubuntu_24.04")]).toEqual(["smoke-1", "Ubuntu_24.04"]);
});

const github = { GITHUB_RUN_ID: "5", GITHUB_RUN_ATTEMPT: "2", GITHUB_JOB: "test", RUNNER_NAME: "runner 1" };

test.each([
  [{ CI_JOB_ID: "12" }, /^gitlab-12$/],
  [github, /^github-5-2-\w{6}$/],
  [{ BUILD_TAG: "jenkins-app-3" }, /^jenkins-app-3$/],
  [{ JENKINS_URL: "x", JOB_NAME: "app", BUILD_NUMBER: "3" }, /^jenkins-app-3$/],
  [{ PROW_JOB_ID: "a-b", JOB_NAME: "app", BUILD_NUMBER: "3" }, /^prow-a-b$/],
])("the job of %j", (env, expected) => {
  expect(jobName(env)).toMatch(expected);
});

test("the jobs and matrix legs of one GitHub run differ", () => {
  expect(
    new Set([github, { ...github, GITHUB_JOB: "lint" }, { ...github, RUNNER_NAME: "runner 2" }].map(jobName)).size,
  ).toBe(3);
});

test("a holder is the job and stack in CI, and the state's place on a workstation", () => {
  const holder = (env: object, stack = "a") => holderId({ ...env }, { project: "p", stack, resource: "r" }, undefined);
  expect(holder({ CI_JOB_ID: "1", PULUMI_BACKEND_URL: "file:///x" })).toBe(holder({ CI_JOB_ID: "1" }));
  const others = [
    holder({ CI_JOB_ID: "1" }),
    holder({ CI_JOB_ID: "2" }),
    holder({ CI_JOB_ID: "1" }, "b"),
    holder({}),
    holder({ PULUMI_BACKEND_URL: "file:///x" }),
  ];
  expect(new Set(others).size).toBe(5);
});
