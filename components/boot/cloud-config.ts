import { parseDocument, stringify, visit } from "yaml";
import { isRecord, mergeByName, mergeLayers, type Data } from "../merge";
import { digest } from "../names";
import type { Guest } from "./guest";

/** The user's cloud-config or script as data, or what is wrong with it. No message quotes it: it may hold secrets. */
export function readCloudConfig(given: string | Data): Data | string {
  const config = typeof given === "string" ? parseUserData(given) : given;
  if (typeof config === "string") return config;
  if (isRecord(config.ssh_keys) && Object.keys(config.ssh_keys).some((key) => key.startsWith("ed25519"))) {
    return "sets the ed25519 host key, which muster generates and pins; remove it from ssh_keys";
  }
  const notList = ["users", "mounts", "fs_setup"].find((key) => !Array.isArray(config[key] ?? []));
  return notList ? `${notList} must be a list, so that muster can add to it` : config;
}

function parseUserData(text: string): Data | string {
  if (text.startsWith("#!")) {
    const path = `/var/lib/cloud/scripts/per-instance/muster-${digest(text)}`;
    return { write_files: [{ path, permissions: "0700", content: text }] };
  }
  if (/^(## *template:|#(include|cloud-boothook|cloud-config-|part-handler)|content-type:)/i.test(text)) {
    return "is a kind of user data that cannot be merged; give a plain #cloud-config or a #! script";
  }
  const document = parseDocument(text, { version: "1.1", prettyErrors: false });
  const [error] = document.errors;
  if (error) return `is not valid YAML at its line ${text.slice(0, error.pos[0]).split("\n").length} (${error.code})`;
  visit(document, {
    // cloud-init's parser takes y and n for text, and a date must come out as it went in.
    Scalar(_, node) {
      if (node.value instanceof Date || /^[yn]$/i.test(node.source ?? "")) node.value = node.source;
    },
  });
  const config: unknown = document.toJS() ?? {};
  return isRecord(config) ? config : "must be a #cloud-config map or a #! script";
}

export function renderCloudConfig(guest: Guest, userConfigs: Data[]): string {
  const own = {
    users: [
      {
        name: guest.user,
        shell: "/bin/bash",
        sudo: "ALL=(ALL) NOPASSWD:ALL",
        ssh_authorized_keys: [guest.authorizedKey],
      },
    ],
    ssh_keys: { ed25519_private: guest.hostKey.privateKey, ed25519_public: guest.hostKey.publicKey },
    ...(guest.mounts.length > 0 && {
      fs_setup: guest.mounts.map(({ device, filesystem }) => ({ device, filesystem, partition: "none" })),
      mounts: guest.mounts.map(({ device, path, filesystem }) => [
        device,
        path,
        filesystem,
        "defaults,nofail",
        "0",
        "2",
      ]),
    }),
  };
  const merged = mergeLayers(own, ...userConfigs);
  const config = { ...merged, users: mergeByName(merged.users as unknown[]) };
  // Every string is quoted, so that none is taken for a boolean, a number or a date.
  const body = stringify(config, {
    version: "1.1",
    defaultStringType: "QUOTE_DOUBLE",
    defaultKeyType: "PLAIN",
    doubleQuotedAsJSON: true,
    aliasDuplicateObjects: false,
    sortMapEntries: true,
    lineWidth: 0,
  });
  return `#cloud-config\n${body.replace(UNPRINTABLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)}`;
}

/** Legal in a JSON string, but refused or taken for a line break by a YAML 1.1 parser. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g;
