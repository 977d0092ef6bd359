import { readFile } from "node:fs/promises";
import { MusterError } from "../../../../lib/errors";
import type { ArmCloud } from "./cloud";
import type { TokenSource } from "./credentials";
import { refusalText, Transport } from "./transport";

/** The token that the source has now. GitHub's last about five minutes, so none is kept. */
export async function federatedToken(source: TokenSource, cloud: ArmCloud): Promise<string> {
  if (source.from === "variable") return source.token;
  if (source.from === "file") return (await readFile(source.path, "utf8")).trim();
  const url = new URL(source.url);
  url.searchParams.set("audience", source.audience);
  const headers = { authorization: `Bearer ${source.requestToken}`, accept: "application/json" };
  // The URL is the runner's own, and azure-native takes it with either scheme.
  const reply = await new Transport(cloud).send({
    method: "GET",
    url: url.href,
    headers,
    allowInsecureConnection: true,
  });
  const { value } = JSON.parse(reply.status === 200 ? reply.bodyAsText! : "{}") as { value?: string };
  if (value) return value;
  throw new MusterError(`ACTIONS_ID_TOKEN_REQUEST_URL gave no token (${refusalText(reply)})`);
}
