import { unescape } from "node:querystring";
import type { Cluster } from "./kubeconfig-file";

export interface Server {
  /** With its scheme and any path prefix. It has no credentials, since it is shown and stored. */
  url: string;
  /** The `user:password` that was written before the host. */
  login?: string;
}

/** The URL is not normalized, because state records it and it is compared as text. */
export function serverOf({ server = "" }: Cluster): Server {
  // Without a scheme kubectl speaks plain HTTP, even if the cluster has a CA.
  const [, scheme = "http", userInfo, rest] = /^(?:([a-z][\w+.-]*):\/\/)?(?:([^/?#]*)@)?([^?#]*)/i.exec(server)!;
  const url = `${scheme.toLowerCase()}://${rest!.replace(/\/+/g, "/").replace(/\/$/, "")}`;
  return { url, login: userInfo && unescape(userInfo.includes(":") ? userInfo : `${userInfo}:`) };
}
