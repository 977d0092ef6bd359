import { redactor } from "../../../components/fleet/redact";
import { fleetOf, load } from "../../support/specs";

const redactorFor = (cloudInit: string) =>
  redactor(load(fleetOf({ a: { cloudInit } })).plan.hosts[0]!.machine.bootConfigs);

test.each([
  ["password: 84736251", "84736251"],
  ["runcmd: [[login, 84736251]]", "84736251"],
  ["runcmd: ['login -p84736251;']", "84736251"],
  ["password: 4711", "4711"],
  ["password: 01234567", "01234567"],
  ["password: 01234567", "342391"],
  ["password: 0815", "0815"],
  ["users: [{ name: a, plain_text_passwd: a.b }]", "a.b"],
  ["chpasswd: { list: 'root:4711' }", "4711"],
  ["runcmd: ['echo root:4711 | chpasswd']", "4711"],
  ["runcmd: ['SIM_PIN=4711 unlock']", "4711"],
])("with %s, %s is blanked", (cloudInit, secret) => {
  expect(redactorFor(cloudInit)(`set to ${secret}.`)).toBe("set to [redacted].");
});

test("a short password takes no part of another word along, and other short values stay", () => {
  const line = "[ 1.047112] root has uid 1000";
  expect(redactorFor("password: 4711\nusers: [{ name: root, uid: 1000 }]")(line)).toBe(line);
});
