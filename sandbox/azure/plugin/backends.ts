import { at, type Properties } from "../resource";
import { arm, send } from "./session";
import { toBody, toOutputs } from "./shapes";

/** Where a kind of resource is kept. */
export interface Backend {
  /** The resource's outputs, or undefined when there is none. */
  read(id: string): Promise<Properties | undefined>;
  write(id: string, inputs: Properties): Promise<unknown>;
  remove(id: string): Promise<unknown>;
}

/** Lists that keep their live value when the program leaves them out. */
const KEPT_WHEN_OMITTED = ["subnets", "securityRules", "backendAddressPools"];

export function backendOf(kind: string): Backend {
  return kind.startsWith("Blob") ? blobService : resourceManager(kind);
}

function resourceManager(kind: string): Backend {
  const read = async (id: string): Promise<Properties | undefined> => {
    const live = await arm("GET", id);
    return live && toOutputs(live);
  };
  return {
    read,
    async write(id, inputs) {
      const kept = Object.entries((await read(id)) ?? {}).filter(([key]) => KEPT_WHEN_OMITTED.includes(key));
      const { properties, ...rest } = toBody(kind, { ...Object.fromEntries(kept), ...inputs });
      return arm("PUT", id, Object.keys(properties!).length > 0 ? { ...rest, properties } : rest);
    },
    remove: (id) => arm("DELETE", id),
  };
}

const blobService: Backend = {
  read: async (id) => (await toBlobService("HEAD", id)) && { name: id.split("/").at(-1) },
  write(id, { source, publicAccess }) {
    if (source) return toBlobService("PUT", id, { "x-ms-blob-type": "BlockBlob" }, at<string>(source, "text"));
    const level = typeof publicAccess === "string" ? publicAccess.toLowerCase() : "none";
    return toBlobService("PUT", id, level === "none" ? {} : { "x-ms-blob-public-access": level });
  },
  remove: (id) => toBlobService("DELETE", id),
};

async function toBlobService(
  method: string,
  id: string,
  headers: Record<string, string> = {},
  body?: string,
): Promise<object | undefined> {
  const [accountId, container, blob] = id.split(/\/blobServices\/default\/containers\/|\/blobs\//);
  const endpoint = at<string>(await arm("GET", accountId!), "properties.primaryEndpoints.blob");
  if (!endpoint) return undefined;
  const rights = { signedServices: "b", signedResourceTypes: "co", signedPermission: "rwdc" };
  const reply = await arm("POST", `${accountId}/ListAccountSas`, { ...rights, signedExpiry: "2999-01-01T00:00:00Z" });
  const path = blob ? `${container}/${blob}?` : `${container}?restype=container&`;
  return send(method, `${endpoint}${path}${String(reply!.accountSasToken)}`, headers, body);
}
