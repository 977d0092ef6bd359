import { Refusal } from "./http";
import { at, entries, type Properties, type Resource } from "./resource";

// What Resource Manager refuses from a request alone.

/** The profile 2020-09-01-hybrid. A type that matches nothing here is not on a stamp. */
const STAMP_VERSIONS: [RegExp, string[]][] = [
  [/^Microsoft\.Resources\//i, ["2018-05-01", "2019-10-01"]],
  [/^Microsoft\.Network\/dnszones(?!\/AAAA)/i, ["2016-04-01"]],
  [/^Microsoft\.Network\/(virtualNetworks|network(SecurityGroups|Interfaces)|loadBalancers|publicIP)/i, ["2018-11-01"]],
  [/^Microsoft\.Compute\/(virtualMachines|availabilitySets|images)$/i, ["2020-06-01"]],
  [/^Microsoft\.Compute\/disks$/i, ["2019-07-01"]],
  [/^Microsoft\.Storage\/storageAccounts/i, ["2019-06-01"]],
];

const TOP_LEVEL = "id name type etag location tags sku kind plan zones identity properties".split(" ");
const NAMED_LISTS =
  "frontendIPConfigurations backendAddressPools loadBalancingRules probes outboundRules ipConfigurations";
const NOT_ON_A_STAMP = [
  "zones",
  "identity",
  "properties.outboundRules",
  "properties.enableAcceleratedNetworking",
  "properties.securityProfile",
  "properties.minimumTlsVersion",
  "properties.allowSharedKeyAccess",
  "properties.storageProfile.osDisk.deleteOption",
];

export function admitVersion(type: string, version: string | null, isStamp: boolean): void {
  if (!version) throw new Refusal(400, "MissingApiVersionParameter", "The api-version parameter is required.");
  const known = STAMP_VERSIONS.find(([pattern]) => pattern.test(type))?.[1] ?? [];
  if (isStamp && !known.includes(version))
    throw new Refusal(400, "NoRegisteredProviderFound", `${type} has no API version ${version} on this stamp.`);
}

export function admitBody(type: string, body: Properties, isStamp: boolean): void {
  const parts = NAMED_LISTS.split(" ").flatMap((list) => entries(body, list));
  const stray = [body, ...parts].flatMap((map) => Object.keys(map)).find((key) => !TOP_LEVEL.includes(key));
  if (stray) refuse(`Could not find the member ${stray}; it belongs under properties.`);
  if (type.split("/").length === 2 && !type.endsWith("/roleAssignments") && !body.location)
    refuse("The location is required.");

  const isStandard = at(body, "sku.name") === "Standard";
  if (/\/(loadBalancers|publicIPAddresses)$/.test(type) && isStandard === isStamp)
    refuse(isStamp ? "A stamp has only the Basic SKU." : "The Basic SKU has been retired.");
  if (!isStandard && entries(body, "probes").some(({ properties }) => properties.protocol === "Https"))
    refuse("A Basic load balancer has no HTTPS probe.");
  if (type.endsWith("/roleAssignments") && at(body, "properties.principalType") !== "ServicePrincipal")
    throw new Refusal(400, "PrincipalNotFound", "The principal does not exist in the directory yet.");
  if (body.zones && at(body, "properties.availabilitySet")) refuse("A VM has a zone or an availability set.");
  if (at(body, "properties.architecture") === "Arm64" && at(body, "properties.hyperVGeneration") !== "V2")
    refuse("An Arm64 image is of the second generation.");
  if (!isStamp) return;
  const foreign = NOT_ON_A_STAMP.find((path) => at(body, path) !== undefined);
  if (foreign) refuse(`A stamp does not know ${foreign}.`);
  if (type.endsWith("/storageAccounts") && body.kind !== "Storage") refuse("A stamp has only the kind Storage.");
  if (at(body, "properties.hyperVGeneration") === "V2") refuse("A stamp runs only first-generation VMs.");
}

/** Azure DNS answers with success, and stores no key that it dislikes. */
export function dropUnfitMetadata({ properties }: Resource): void {
  const kept = Object.entries(properties.metadata ?? {}).filter(([key]) => /^[\w.-]*\w$/.test(key));
  if (properties.metadata) properties.metadata = Object.fromEntries(kept);
}

function refuse(message: string): never {
  throw new Refusal(400, "InvalidRequestContent", message);
}
