import { createHash } from "node:crypto";
import { call } from "./http";
import { at } from "./resource";

/** What a machine finds around it when it boots. */
export interface Surroundings {
  /** The CAs that its image trusts. On a stamp, storage is signed by none of them. */
  systemCas: string[];
  resolves: (host: string) => boolean;
}

/** Does what Ignition does with custom data, and returns the config that it would apply. */
export async function fetchIgnition(customData: string, { systemCas, resolves }: Surroundings): Promise<string> {
  const config: unknown = JSON.parse(customData);
  if (!at<string>(config, "ignition.version")?.startsWith("3.")) throw new Error("the config is not of version 3");
  const sources = (path: string): string[] =>
    (at<{ source: string }[]>(config, path) ?? []).map(({ source }) => source);
  // No machine config server runs here, so finding its name is as far as a machine gets.
  for (const { hostname } of sources("ignition.config.merge").map((source) => new URL(source)))
    if (!resolves(hostname)) throw new Error(`no such host: ${hostname}`);

  const source = at<string>(config, "ignition.config.replace.source");
  if (!source) return customData;
  const authorities = sources("ignition.security.tls.certificateAuthorities");
  if (new Set(authorities).size < authorities.length) throw new Error("a certificate authority is given twice");
  const ca = [...systemCas, ...authorities.map((url) => Buffer.from(url.split(",")[1] ?? "", "base64").toString())];
  const { status, text } = await call(source, { ca });
  if (status !== 200) throw new Error(`the config's URL answered ${status}`);
  const [algorithm, hash] = at<string>(config, "ignition.config.replace.verification.hash")?.split("-") ?? [];
  if (algorithm && createHash(algorithm).update(text).digest("hex") !== hash)
    throw new Error("the config does not match its hash");
  return text;
}
