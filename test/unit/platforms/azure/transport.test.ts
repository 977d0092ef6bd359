import { createHttpHeaders, RestError } from "@azure/core-rest-pipeline";
import { Transport } from "../../../../components/platforms/azure/connection/transport";

type Answer = Error | { status: number; bodyAsText?: string; headers?: Record<string, string> };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** Sends one request to an HTTP client that gives these answers, and then the last one for ever. */
async function send(...answers: Answer[]) {
  const times: number[] = [];
  const start = Date.now();
  const sendRequest = async (request: unknown) => {
    const answer = answers[times.push((Date.now() - start) / 1000) - 1] ?? answers.at(-1)!;
    if (answer instanceof Error) throw answer;
    return { ...answer, request, headers: createHttpHeaders(answer.headers) };
  };
  const transport = new Transport({ endpoint: "https://127.0.0.1", subscriptionId: "", apiProfile: "current" });
  Object.assign(transport, { http: { sendRequest } });
  const outcome = transport.send({ method: "GET", url: "https://127.0.0.1/a?sig=hidden" }).then(
    ({ status }) => status,
    ({ message }) => message,
  );
  await jest.runAllTimersAsync();
  return { outcome: await outcome, times };
}

const OK = { status: 200 };

test.each([408, 429, 500, 502, 503, 504])("%d is retried", async (status) => {
  expect(await send({ status }, { status }, OK)).toEqual({ outcome: 200, times: [0, 2, 4] });
});

test.each([400, 404, 409, 501])("%d is the caller's to judge", async (status) => {
  expect(await send({ status }, OK)).toEqual({ outcome: status, times: [0] });
});

test("a busy parent, a lost connection and a timeout are retried, and Retry-After is honoured", async () => {
  const busy = { status: 409, bodyAsText: '{"code":"AnotherOperationInProgress"}', headers: { "retry-after": "7" } };
  const timeout = Object.assign(new Error("aborted"), { name: "AbortError" });
  expect(await send(busy, new RestError("reset", { code: "ECONNRESET" }), timeout, OK)).toEqual({
    outcome: 200,
    times: [0, 7, 7.5, 8],
  });
});

test("retries end after five minutes, whatever Retry-After says", async () => {
  expect(await send({ status: 503, headers: { "retry-after": "86400" } })).toEqual({
    outcome: "Cannot reach https://127.0.0.1: HTTP 503",
    times: [0, 300],
  });
});

test("an address that has never answered gets two seconds, and an untrusted certificate no retry", async () => {
  expect(await send(new RestError("refused", { code: "ECONNREFUSED" }))).toEqual({
    outcome: "Cannot reach https://127.0.0.1: refused",
    times: [0, 0.5, 1, 1.5, 2],
  });
  expect(await send(new RestError("unverified", { code: "UNABLE_TO_VERIFY_LEAF_SIGNATURE" }))).toEqual({
    outcome: expect.stringMatching(/^Cannot trust https:\/\/127.0.0.1: unverified/),
    times: [0],
  });
});
