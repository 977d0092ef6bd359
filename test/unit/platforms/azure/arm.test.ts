import { rootCertificates } from "node:tls";
import fc from "fast-check";
import { cidrProblem, halves, overlap } from "../../../../components/cluster/cidr";
import { readCredentials } from "../../../../components/platforms/azure/connection/credentials";
import { pointerConfig, readCertificates } from "../../../../components/cluster/pointer";
import { bodyOf, changesBetween } from "../../../../components/platforms/azure/stack-hub/wire";
import { mergePatch } from "../../../../lib/merge";

const seeded = { seed: 7, numRuns: 200 };
const range = fc.tuple(fc.nat(2 ** 32 - 1), fc.integer({ min: 1, max: 27 })).map(([address, length]) => {
  const size = 2 ** (32 - length);
  return { first: address - (address % size), size };
});
const cidr = ({ first, size }: { first: number; size: number }) =>
  `${[24, 16, 8, 0].map((shift) => (first >>> shift) & 255).join(".")}/${32 - Math.log2(size)}`;

test("the two subnets are exactly the halves of their range", () => {
  const isHalved = fc.property(range, ({ first, size }) => {
    expect(cidrProblem(cidr({ first, size }))).toBeUndefined();
    const expected = [first, first + size / 2].map((start) => cidr({ first: start, size: size / 2 }));
    expect(halves(cidr({ first, size }))).toEqual(expected);
  });
  fc.assert(isHalved, seeded);
});

test("two ranges overlap when they share an address", () => {
  const agrees = fc.property(range, range, (a, b) => {
    expect(overlap(cidr(a), cidr(b))).toBe(a.first < b.first + b.size && b.first < a.first + a.size);
  });
  fc.assert(agrees, seeded);
});

test("a pointer has the hash, each certificate once, and the proxy", () => {
  const [a, b] = rootCertificates as [string, string];
  const certificates = readCertificates(`# ours\n${a}\n${b}\n${a.replaceAll("\n", "\r\n")}`) as string[];
  const { ignition } = JSON.parse(pointerConfig("https://a/b?c", "ff", { certificates, proxy: { noProxy: ["x"] } }));
  expect(ignition.config.replace).toEqual({ source: "https://a/b?c", verification: { hash: "sha512-ff" } });
  expect(ignition.proxy).toEqual({ noProxy: ["x"] });
  const held = ignition.security.tls.certificateAuthorities.map(({ source }: any) => atob(source.split(",")[1]));
  expect(held.map((pem: string) => pem.replace(/\s/g, ""))).toEqual([a, b].map((pem) => pem.replace(/\s/g, "")));
});

test("a key or a cut-off certificate in a bundle is refused, and not quoted", () => {
  const key = "-----BEGIN PRIVATE KEY-----\nhidden\n-----END PRIVATE KEY-----";
  for (const block of [key, rootCertificates[1]!.slice(0, 200)]) {
    expect(readCertificates(`${rootCertificates[0]}\n${block}`)).toBe(
      "has something other than a certificate as its PEM block 2; remove that block",
    );
  }
});

test("credentials are never guessed", () => {
  expect(() => readCredentials({ ARM_TENANT_ID: "a", ARM_CLIENT_ID: "b" })).toThrow(/Found no Azure credentials/);
  expect(readCredentials({ ARM_USE_CLI: "true" }).way).toBe("cli");
});

test("a stamp gets Resource Manager's shapes", () => {
  const names = { resourceGroupName: "g", loadBalancerName: "n" };
  expect(bodyOf("LoadBalancer", { ...names, location: "l", probes: [{ name: "p", port: 1 }] })).toEqual({
    location: "l",
    properties: { probes: [{ name: "p", properties: { port: 1 } }] },
  });
});

test("the changes between two bodies turn one into the other, and keep what only the live one has", () => {
  const key = fc.constantFrom("a", "b", "c");
  const body = fc.dictionary(key, fc.oneof(fc.nat(2), fc.array(fc.nat(1)), fc.dictionary(key, fc.nat(2))));
  const isKept = fc.property(body, body, (before, after) => {
    expect(mergePatch({ ...before, added: 1 }, changesBetween(before, after))).toEqual({ ...after, added: 1 });
  });
  fc.assert(isKept, seeded);
});
