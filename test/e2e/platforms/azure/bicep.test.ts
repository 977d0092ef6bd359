import { bicepFindings } from "../../support/bicep";

const GROUP = "/subscriptions/s/resourceGroups/g";
const write = (path: string, apiVersion: string, body: object, method = "PUT") => ({
  method,
  id: `${GROUP}/providers/Microsoft.${path}`,
  apiVersion,
  body: { ...body },
});

test("Bicep finds each kind of wrong body, at the version that it was sent with", async () => {
  const address = (name: string, properties: object, version = "2024-05-01") =>
    write(`Network/publicIPAddresses/${name}`, version, { location: "l", properties });
  const vm = {
    location: "l",
    properties: { storageProfile: { osDisk: { createOption: "FromImage", deleteOption: "Delete" } } },
  };
  const findings = await bicepFindings([
    address("right", { publicIPAllocationMethod: "Static", dnsSettings: { domainNameLabel: "it's ${a}" } }),
    write("Compute/virtualMachines/right", "2024-11-01", vm),
    write("Compute/virtualMachines/right", "2024-11-01", { tags: { a: "b" } }, "PATCH"),
    write("Compute/availabilitySets/echo", "2020-06-01", {
      location: "l",
      etag: "e",
      properties: { provisioningState: "Succeeded", colour: "red" },
    }),
    address("unknown", { colour: "red" }),
    address("mistyped", { idleTimeoutInMinutes: "4" }),
    address("readOnly", { resourceGuid: "a" }),
    address("version", {}, "2018-11-02"),
    write("Storage/storageAccounts/missing", "2019-06-01", { location: "l", kind: "Storage" }),
    write("Compute/virtualMachines/tooNew", "2020-06-01", vm),
    write("Storage/storageAccounts/sas/ListServiceSas", "2019-06-01", { signedResource: "b" }, "POST"),
  ]);
  expect(findings.map((line) => /^\S+ BCP\d+/.exec(line)![0])).toEqual([
    "availabilitySets/echo: BCP037",
    "publicIPAddresses/unknown: BCP037",
    "publicIPAddresses/mistyped: BCP036",
    "publicIPAddresses/readOnly: BCP073",
    "publicIPAddresses/version: BCP081",
    "storageAccounts/missing: BCP035",
    "virtualMachines/tooNew: BCP037",
    "sas/ListServiceSas: BCP035",
  ]);
});
