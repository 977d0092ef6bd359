import { isRecord, type Data } from "../../../lib/merge";
import { KEY_TYPES, readKeyPair } from "../../../lib/ssh-keys";
import type { OwnHostKeys } from "./contents";

/** The host keys that a cloud-config sets, of the types that muster would set itself. */
export function cloudConfigHostKeys({ ssh_keys: given }: Data): OwnHostKeys {
  const keys = isRecord(given) ? given : {};
  const entries = KEY_TYPES.filter((type) => Object.keys(keys).some((name) => name.startsWith(`${type}_`))).map(
    (type) => {
      const text = keys[`${type}_private`];
      const pair = typeof text === "string" ? readKeyPair(text) : "";
      return [type, typeof pair !== "string" && pair.publicKey.split(" ")[0]!.includes(type) ? pair.publicKey : ""];
    },
  );
  return Object.fromEntries(entries) as OwnHostKeys;
}
