import { isRecord, mergeLayers, type Data } from "../../../lib/merge";
import { writeCloudConfig } from "./cloud-config";
import type { BootContents } from "./contents";
import { joining, type CloudInitPlan } from "./layers";
import { loginScript } from "./login-script";
import { textPart, withHeader, writeMultipart, type MimePart } from "./mime";
import { diskConfig, hostKeyConfig, loginUser } from "./own-config";

// A change to what this file renders changes the Secrets of running VMs, and the names of some. Add a version instead.

const SCRIPT_NAME = "00-muster-login";
const KEY_SPELLINGS = ["ssh_authorized_keys", "ssh-authorized-keys"];

/** The user's parts as they are, and then parts that have cloud-init add muster's entries to whatever those gave. */
export function renderVersion2(guest: BootContents, { parts, config, misshapen }: CloudInitPlan): string {
  const reshaped = Object.fromEntries(misshapen.map((key) => [key, reshape(key, config[key])]));
  // Without `users`, cloud-init creates the image's default user.
  const unlessSet = { users: ["default"] };
  // The user's own mounts may lie within muster's.
  const before = { ...diskConfig(guest), ...joinedKeys(guest, reshape("users", config.users) as unknown[]) };
  const after = { users: [loginUser(guest)], ...hostKeyConfig(guest, "\n") };
  const script = loginScript(guest);

  // With no text to leave untouched, one document does, which cloud-init's smaller imitations can read too.
  if (parts.length === 0) {
    const file = { path: `/var/lib/cloud/scripts/per-instance/${SCRIPT_NAME}`, permissions: "0700", content: script };
    return writeCloudConfig(
      mergeLayers(before, { ...unlessSet, ...config, ...reshaped }, after, { write_files: [file] }),
    );
  }
  return writeMultipart([
    ...parts,
    ...configPart(reshaped, "dict(replace)"),
    ...configPart(unlessSet, "dict(no_replace)"),
    ...configPart(before, joining("prepend")),
    ...configPart(after, joining("append")),
    // Scripts run in the order of their names.
    withHeader(textPart("text/x-shellscript", script), "Content-Disposition", `attachment; filename="${SCRIPT_NAME}"`),
  ]);
}

function configPart(config: Data, merge: string): MimePart[] {
  if (Object.keys(config).length === 0) return [];
  return [withHeader(textPart("text/cloud-config", writeCloudConfig(config)), "Merge-Type", merge)];
}

/** A value that means the same, in the shape to which cloud-init can add. */
function reshape(key: string, value: unknown): unknown {
  if (key === "ssh_keys") return isRecord(value) ? value : {};
  if (typeof value === "string") return value.split(",").flatMap((name) => name.trim() || []);
  if (!isRecord(value)) return value ?? [];
  return Object.entries(value).flatMap(([name, entry]): unknown[] => {
    if (isRecord(entry)) return [{ ...entry, name }];
    return /^(true|1|on|yes)$/i.test(String(entry)) ? [name] : [];
  });
}

/** Of two entries for one user, cloud-init takes the first one's keys. So one with everybody's goes before the user's. */
function joinedKeys({ user, authorizedKey }: BootContents, users: unknown[]): Data {
  const entries = users.filter(isRecord).filter(({ name }) => name === user);
  const spellings = KEY_SPELLINGS.filter((spelling) => entries.some((entry) => spelling in entry));
  if (spellings.length === 0) return {};
  const given = entries.flatMap((entry) => spellings.map((spelling) => entry[spelling] ?? []));
  const keys = new Set([authorizedKey, ...given.flatMap((value) => (isRecord(value) ? Object.values(value) : value))]);
  const lists = [KEY_SPELLINGS[0]!, ...spellings].map((spelling) => [spelling, [...keys]]);
  return { users: [{ name: user, ...(Object.fromEntries(lists) as Data) }] };
}
