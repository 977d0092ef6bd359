import { parseDocument, stringify, visit } from "yaml";
import { findAliasFault, findTagFault, isUnknownTag, lineAt, toData } from "../../../lib/yaml";
import { isRecord, mergeByName, mergeLayers, type Data } from "../../../lib/merge";
import { digest } from "../../../lib/names";
import type { BootContents } from "./contents";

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

/** Those of this parser's numbers that are numbers to cloud-init too. Not ".", "e1000", "12e45", "09" or "0:30". */
const NUMBER =
  /^[-+]?(0[bx].+|0[0-7_]*|[1-9][\d_:]*|\d[\d_:]*\.[\d_]*(e[-+]\d+)?|\.inf)$|^\.(\d[\d_]*(e[-+]\d+)?|nan)$/i;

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
  if (error) return `is not valid YAML at its line ${lineAt(text, error.pos[0])} (${error.code})`;
  const fault = findAliasFault(document) ?? findTagFault(document, isUnknownTag);
  if (fault) return `cannot be read at its line ${lineAt(text, fault.offset)}: ${fault.problem}`;
  visit(document, {
    // cloud-init's parser takes y, n and some numbers for text, and a date must come out as it went in.
    Scalar(_, node) {
      const { value, source = "" } = node;
      const isText = typeof value === "number" ? !NUMBER.test(source) : /^[yn]$/i.test(source);
      if (isText || value instanceof Date) node.value = source;
    },
  });
  const config = toData(document) ?? {};
  return isRecord(config) ? config : "must be a #cloud-config map or a #! script";
}

export function renderCloudConfig(guest: BootContents, userConfigs: Data[]): string {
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
      // "any" keeps a filesystem that is there. "none" would wipe a persistent disk under each fresh root disk.
      fs_setup: guest.mounts.map(({ device, filesystem }) => ({ device, filesystem, partition: "any" })),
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
    // Or the text "<<" would be written bare, as YAML's merge key.
    customTags: (tags) =>
      tags.map((tag) =>
        typeof tag === "object" && tag.tag.endsWith(":merge") ? { ...tag, identify: () => false } : tag,
      ),
    defaultStringType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
    aliasDuplicateObjects: false,
    sortMapEntries: true,
    lineWidth: 0,
  });
  return `#cloud-config\n${body.replace(UNPRINTABLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)}`;
}

/** Legal in a JSON string, but refused or taken for a line break by a YAML 1.1 parser. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g;
