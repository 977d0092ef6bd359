import { join } from "node:path";
import { causesOf, EngineError } from "../../../cli/engine/errors";
import { outlastTrouble } from "../../../cli/engine/retry";
import { registerPlatform } from "../../../components/platforms";
import { provider } from "../../../components/runtime";
import { MusterError } from "../../../lib/errors";
import { FAILURE_LOG, takeFailures } from "../../../lib/failure-log";
import { NoAnswer } from "../../../lib/kube/client";
import { parseProgressLine, progressLine } from "../../../lib/progress-line";
import { scratchFolder } from "../../support/files";

registerPlatform(
  "throwing",
  () => ({ resources: { Thrower: () => ({ create: (it: Error) => Promise.reject(it) }) } }) as any,
);
afterEach(() => delete process.env[FAILURE_LOG]);

const errorEvent = (type: string, message: string): any => ({
  diagnosticEvent: { severity: "error", urn: `urn:pulumi:a::muster::parent$${type}::it`, message },
});

/** What the CLI makes of these errors of muster's resources, of which the engine passes on only the text. */
async function acrossEngine(errors: Error[], ...otherEvents: any[]) {
  const log = (process.env[FAILURE_LOG] = join(scratchFolder(), "failures"));
  for (const error of errors) await expect(provider("Thrower").create(error)).rejects.toBe(error);
  const events = errors.map(({ message }) => errorEvent("pulumi-nodejs:dynamic/muster:Thrower", message));
  return new EngineError(causesOf([...events, ...otherEvents], takeFailures(log).failures));
}

const full = (host: string) => new MusterError("Any words.", 75, { code: "noRoom", hosts: [host] });

test("the exit status, the code and the hosts reach the CLI, and the message stays as it is", async () => {
  const overQuota = errorEvent("kubernetes:core/v1:Secret", "secrets is forbidden: exceeded quota");
  expect(await acrossEngine([full("a"), full("b")], overQuota)).toMatchObject({
    message: "Any words.\nit: secrets is forbidden: exceeded quota",
    exitStatus: 75,
    failure: { code: "noRoom", hosts: ["a", "b"] },
  });
});

test("a retry is promised only if every error is a lack of room, whatever the words are", async () => {
  const quoting = new MusterError("No room in the cluster: is forbidden: exceeded quota", 1, { code: "incomplete" });
  expect((await acrossEngine([quoting])).exitStatus).toBe(1);
  expect((await acrossEngine([full("a"), new Error("a bug")])).exitStatus).toBe(1);
});

test("an update is retried for a cluster that gave no answer, and not for a message that says so", async () => {
  const attempts = async (error: Error) => {
    const update = jest.fn().mockRejectedValueOnce(await acrossEngine([error]));
    await outlastTrouble({ preflight: async () => undefined }, update, () => undefined).catch(() => undefined);
    return update.mock.calls.length;
  };
  const noAnswer = new NoAnswer("https://example.com", "ECONNRESET");
  expect([await attempts(noAnswer), await attempts(new MusterError(noAnswer.message))]).toEqual([2, 1]);
});

test("a progress line is a planned change by its mark alone", () => {
  expect([progressLine("a", "is to go", true), progressLine("a", "to be sure")].map(parseProgressLine)).toEqual([
    { subject: "a", text: "is to go", isPlanned: true },
    { subject: "a", text: "to be sure", isPlanned: false },
  ]);
});
