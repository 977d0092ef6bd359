import { visit, type Document } from "yaml";
import type { Path } from "../lib/faults";
import { toData } from "../lib/yaml";
import { valueAt } from "../lib/merge";
import { leavesOf, mapLeaves, withinMachine } from "./paths";

// A spec keeps `1.0`, `0440` and `no` as text. A patch is Kubernetes' YAML, where kubectl reads them as numbers and
// booleans. Where a VirtualMachineInstance takes text or a quantity they stay text all the same: it means the same
// there or is the only form that works, and a running VM's name is a digest of it.

const TEXT_MAPS: unknown[] = ["labels", "annotations", "nodeSelector", "matchLabels", "requests", "limits"];
const TEXT_FIELDS = new Set(
  `action addedOverhead apiVersion architecture asset bootFileName bus cache capacity claimName command containerName
  deviceName dhCert divisor dnsPolicy effect errorPolicy evictionStrategy fieldPath guest host hostname image
  imagePullPolicy imagePullSecret initrdPath io ioThreadsPolicy kernelArgs kernelPath key macAddress manufacturer mask
  matchLabelKeys maxGuest memLock mismatchLabelKeys model msdmNameRef name nameservers namespaces networkData
  networkDataBase64 networkName nodeAffinityPolicy nodeTaintsPolicy ntpServers operator pageSize path pciAddress policy
  priorityClassName protocol rebootPolicy requestName resource resourceClaimName resourceClaimTemplateName schedulerName
  scheme searches secretName serial serviceAccountName session sku slicNameRef startStrategy state subdomain tag
  tftpServerName tickPolicy timezone topologyKey track tray type userData userDataBase64 users uuid value values vendorid
  version vmIPv6NetworkCIDR vmNetworkCIDR volumeLabel whenUnsatisfiable`.split(/\s+/),
);

const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF)$/;

/** Whether this is a place in a machine's patch that may take a number or a boolean. */
export function isTypedInPatch(path: Path): boolean {
  const [first, ...keys] = withinMachine(path).filter((part) => typeof part === "string");
  return first === "patch" && keys.length > 0 && !TEXT_FIELDS.has(keys.at(-1)!) && !TEXT_MAPS.includes(keys.at(-2));
}

/** What kubectl sends for this text without quotes. */
export function asKubectlReads(text: string): string | number | boolean {
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  const [, sign, digits = ""] = /^(?=[-+.\d])([-+]?)(.*)$/.exec(text.replaceAll(/(?<=.)_/g, "")) ?? [];
  const isNumber = /^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits);
  const size = isNumber ? Number(digits.replace(/^0(?=[0-7]+$)/, "0o")) : NaN;
  // A longer number would lose digits on its way.
  if (!(size <= Number.MAX_SAFE_INTEGER)) return text;
  return sign === "-" && size > 0 ? -size : size;
}

/** `data` is that of `document`, which stands at `place` in a spec. The document's values are changed. */
export function withPatchScalars(data: unknown, document: Document, place: Path): unknown {
  const mayDiffer = (value: unknown, path: Path): boolean =>
    typeof value === "string" && isTypedInPatch(path) && asKubectlReads(value) !== value;
  if (!leavesOf(data, place).some(({ value, path }) => mayDiffer(value, path))) return data;
  // Only the document knows what was in quotes, and only its data has the aliases and merges resolved.
  visit(document, {
    Scalar(key, node) {
      const isBare = node.type === "PLAIN" && (!node.tag || /:(int|float|bool)$/.test(node.tag));
      if (key !== "key" && isBare && typeof node.value === "string") node.value = asKubectlReads(node.value);
    },
  });
  const typed = toData(document);
  const pick = (value: unknown, path: Path): unknown =>
    mayDiffer(value, path) ? (valueAt(typed, path.slice(place.length)) ?? value) : value;
  return mapLeaves(data, pick, place);
}
