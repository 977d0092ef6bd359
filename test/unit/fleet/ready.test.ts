import { readCloudInit } from "../../../components/fleet/ready/cloud-init";
import { fleetOf, load } from "../../support/specs";

const machines = {
  plain: {},
  data: { cloudInit: { runcmd: ["true"] } },
  flatcar: { bootFormat: "ignition" },
  windows: { bootFormat: "none" },
  own: { ready: { command: "true" } },
};
const conditions = (rest: object) =>
  load(fleetOf(machines, rest)).plan.hosts.map(({ machine: { ready } }) => [ready.until, ready.isChosen]);

test("by default, only a machine with user data waits for cloud-init", () => {
  expect(conditions({})).toEqual([
    ["login", false],
    ["cloud-init", false],
    ["login", false],
    ["address", false],
    [{ command: "true" }, true],
  ]);
});

test("the fleet's condition applies as far as a machine can meet it", () => {
  expect(conditions({ ready: "cloud-init" }).map(([until]) => until)).toEqual([
    "cloud-init",
    "cloud-init",
    "login",
    "address",
    { command: "true" },
  ]);
});

test("ready and collect replace no VM", () => {
  const rendered = (rest: object) => load(fleetOf({ node: {} }, rest)).render();
  expect(rendered({ ready: "cloud-init", collect: ["/var/log"] })).toEqual(rendered({}));
});

test.each([
  ["state: done\n", "ready", undefined],
  ["Welcome\nstate: done\n", "ready", undefined],
  ["state: disabled\n", "ready", undefined],
  ["state: not run\n", "waiting", undefined],
  ["state: not started\n", "waiting", undefined],
  ["state: done, reboot\n", "waiting", undefined],
  ["state: error, reboot\nE: no package\n", "waiting", "E: no package"],
  ["state: error\nE: no package\n", "ready", "E: no package"],
  ["state: \nTraceback\n", "ready", "Traceback"],
  ["sh: not found\n", "ready", "sh: not found"],
])("the report %j is %s", (printed, state, log) => {
  const report = readCloudInit(printed);
  expect([report.state, report.trouble?.log]).toEqual([state, log]);
});
