import { mergeLayers } from "../../../lib/merge";
import { dnsLabel } from "../../../lib/names";
import { writeCloudConfig } from "../boot/cloud-config";
import type { CloudInitPlan } from "../boot/layers";
import { textPart, withHeader } from "../boot/mime";
import { userData, type Login } from "../boot/user-data";
import type { ResolvedGuest } from "../guest";
import type { KeySource } from "../keys";
import { mountKeys } from "../schema";
import type { Cloud } from "./cloud";

// What this file renders is hashed into the names of VMs. A change to it replaces users' running VMs.

const SCRIPT_PATH = "/etc/muster/boot.sh";
const UNIT = `[Unit]
Description=What muster runs at each boot
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh ${SCRIPT_PATH}

[Install]
WantedBy=multi-user.target
`;

/** A host's user data on a cloud. It is empty for an image with its own way in. */
export function cloudUserData(cloud: Cloud, host: string, guest: ResolvedGuest, login: Login, keys: KeySource): string {
  if (guest.bootFormat === "none") return "";
  const mounts = guest.scratchDisks.flatMap(({ mountPath, filesystem = mountKeys.filesystem.fallback }, i) =>
    mountPath ? [{ device: cloud.scratchDevice(i), path: mountPath, filesystem }] : [],
  );
  const { bootScript } = cloud;
  const added =
    guest.bootFormat === "ignition"
      ? { bootConfigs: [...(bootScript ? [asIgnition(bootScript)] : []), ...guest.bootConfigs] }
      : { cloudInit: withAdditions(guest.cloudInit, host, bootScript) };
  return userData(host, { ...guest, ...added }, login, keys, mounts);
}

/** A cloud would name the guest after its address or its VM. The user's own hostname wins. */
function withAdditions(plan: CloudInitPlan, host: string, script: string | undefined): CloudInitPlan {
  const naming = { hostname: dnsLabel(host), prefer_fqdn_over_hostname: false };
  if (plan.parts.length === 0)
    return { ...plan, config: mergeLayers(naming, script ? { bootcmd: [["sh", "-c", script]] } : {}, plan.config) };
  const hook = script ? [textPart("text/cloud-boothook", `#!/bin/sh\n${script}`)] : [];
  const config = withHeader(textPart("text/cloud-config", writeCloudConfig(naming)), "Merge-Type", "dict(no_replace)");
  return { ...plan, parts: [...hook, ...plan.parts, config] };
}

function asIgnition(script: string): ResolvedGuest["bootConfigs"][number] {
  const source = `data:;base64,${Buffer.from(script).toString("base64")}`;
  return {
    storage: { files: [{ path: SCRIPT_PATH, mode: 0o700, overwrite: true, contents: { source } }] },
    systemd: { units: [{ name: "muster-boot.service", enabled: true, contents: UNIT }] },
  };
}
