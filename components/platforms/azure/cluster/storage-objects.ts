import type { CloudArgs } from "../connection/cloud";
import { StorageObject } from "../resources/classes";
import type { Renderer } from "./renderer";

const IN_ACCOUNT = { replaceOnChanges: ["accountId"], deleteBeforeReplace: true };

/** Containers and blobs as resources of muster's own. azure-native's need an account key, and cannot address a stamp. */
export function ownStorageObjects(cloud: CloudArgs): Pick<Renderer, "container" | "blob"> {
  return {
    container: (name, { account, container, owner }, opts) =>
      new StorageObject(name, { cloud, owner, accountId: account.id, container }, { ...opts, ...IN_ACCOUNT }),
    blob(name, { account, container, blob, content, owner }, opts) {
      const inputs = { cloud, owner, accountId: account.id, container, blob, content };
      return new StorageObject(name, inputs, { ...opts, ...IN_ACCOUNT });
    },
  };
}
