import { buildInventory } from "../../../components/fleet/inventory/inventory";
import { loadContext } from "../../../lib/kube/kubeconfig";
import { parseText } from "../../../stacks/document";
import { loadSpec } from "../../../stacks/load";
import { faultsOf, fleetOf, load } from "../../support/specs";

const bomb = (seed: string) =>
  `[&a0 ${seed}, ${[...Array(9).keys()].map((i) => `&a${i + 1} [${`*a${i}, `.repeat(9)}]`).join(", ")}]`;

describe.each([
  ["an alias with no anchor", "[rm, *hunter2]", "put it in quotes"],
  ["a cycle", "&hunter2 [*hunter2]", "refers to the value that holds it"],
  ["too many aliases", bomb("x"), "aliases expand to more than"],
  ["too many aliases of nothing", bomb("[]"), "aliases expand to more than"],
  ["a merge of no map", "{ !!merge <<: hunter2 }", "merges only maps"],
])("%s is a fault with its line", (_name, value, problem) => {
  const text = `first: 1\nsecond: ${value}\n`;
  const expectFault = (message: string | undefined, place: string) => {
    expect(message).toMatch(new RegExp(`${place}: .*${problem}`));
    expect(message).not.toContain("hunter2");
  };

  test("in a spec", () => expectFault(faultsOf(text)[0], "spec.yaml:2"));
  test("in a cloud-config", () =>
    expectFault(faultsOf(fleetOf({ a: { cloudInit: `#cloud-config\n${text}` } }))[0], "cloudInit: .* line 3"));
  test("in the operator's manifest", () =>
    expectFault(faultsOf(fleetOf({ a: {} }, { install: { kubevirt: { manifest: text } } }))[0], "manifest: .* line 2"));
  test("in a kubeconfig", () => {
    const read = () => loadContext({ kubeconfig: text }, {});
    expect(read).toThrow(new RegExp(`^The kubeconfig is not valid YAML: line 2: .*${problem}`));
    expect(read).not.toThrow("hunter2");
  });
});

const CIPHERTEXT = "$ANSIBLE_VAULT;1.1;AES256\n6162\n";
const VAULT = `!vault ${JSON.stringify(CIPHERTEXT)}`;
const fleetWith = (machine: string) => `kind: fleet\nmachines:\n  a:\n    image: img\n    ${machine}\n`;

test("a vault value in vars stays one, also in a list and through an alias or a merge", () => {
  const { plan } = load(`kind: fleet
defaults: { image: img, vars: &shared { one: &secret ${VAULT}, two: *secret, text: !unsafe "{{ x }}" } }
machines:
  a: { vars: { list: [*secret], merged: { <<: *shared, two: plain } } }
`);
  const { vars } = plan.hosts[0]!.machine;
  const host = { name: "a", address: "192.0.2.1", port: 22, user: "u", hostKey: "", groups: [], vars };
  const vault = { __ansible_vault: CIPHERTEXT };
  expect(buildInventory([host]).all.hosts!.a).toMatchObject({
    one: vault,
    two: vault,
    list: [vault],
    merged: { one: vault, two: "plain" },
    text: { __ansible_unsafe: "{{ x }}" },
  });
});

test.each([
  [fleetWith(`cloudInit: { password: ${VAULT} }`), /^spec.yaml:5: machines.a.cloudInit.password: is a !vault/],
  [
    fleetWith(`vars: &v { p: ${VAULT} }\n    cloudInit: { <<: *v }`),
    /^spec.yaml:6: machines.a.cloudInit.p: is a !vault/,
  ],
  [fleetWith(`cloudInit: |\n      password: ${VAULT}`), /^spec.yaml:5: .* line 1: a value is a !vault/],
  [fleetWith("cloudInit: |\n      password: !hunter2"), /^spec.yaml:5: .* line 1: a value starts with !/],
  [fleetWith("vars: { p: !vault hunter2 }"), /^spec.yaml:5: machines.a.vars.p: is not a vault's text/],
  [fleetWith("vars:\n      p: !hunter2"), /^spec.yaml:6: machines.a.vars.p: starts with !/],
  [fleetWith("groups: !reference [a, b]"), /^spec.yaml:5: machines.a.groups: starts with !/],
  [`kind: nova\nvalues: { password: ${VAULT} }`, /^spec.yaml:2: values.password: is a !vault/],
  [`cloud_image: ${VAULT}`, /^spec.yaml:1: cloud_image: is a !vault/],
  [`platforms:\n  - { cloud_image: a, name: ${VAULT} }`, /^spec.yaml:2: platforms\[0\].name: is a !vault/],
])("a tag that would be lost is refused: %j", (text, fault) => {
  expect(faultsOf(text)).toEqual([expect.stringMatching(fault)]);
  expect(faultsOf(text)[0]).not.toContain("hunter2");
});

test("a tag does not matter where it is not read: in Kubespray's other keys, and for down", () => {
  expect(load(`token: ${VAULT}\nplatforms: [{ cloud_image: a, token: !other x }]`).plan.hosts).toHaveLength(1);
  const document = parseText(fleetWith(`cloudInit: { password: ${VAULT} }`), "spec.yaml");
  expect(loadSpec(document, { env: { KUBECONFIG: "none" }, identityOnly: true }).kind).toBe("fleet");
});
