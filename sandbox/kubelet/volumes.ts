import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";

export interface PodVolume {
  name: string;
  secret?: { secretName: string; defaultMode?: number; items?: { key: string; path: string }[] };
}

/** Lays a volume out as the kubelet does: the files in a dated folder, reached through `..data` and a link each. */
export async function mountVolume(
  client: KubeClient,
  namespace: string | undefined,
  { secret }: PodVolume,
  folder: string,
): Promise<void> {
  mkdirSync(folder, { recursive: true });
  if (!secret) return;
  const found = await client.get<{ data?: Record<string, string> }>(
    `${collectionPath("v1", "secrets", namespace)}/${secret.secretName}`,
  );
  const data = found?.data ?? {};
  const items = secret.items ?? Object.keys(data).map((key) => ({ key, path: key }));
  const dated = `..${Date.now()}`;
  for (const { key, path } of items) {
    if (data[key] === undefined) throw new Error(`the Secret ${secret.secretName} has no key ${key}`);
    mkdirSync(dirname(join(folder, dated, path)), { recursive: true });
    writeFileSync(join(folder, dated, path), Buffer.from(data[key], "base64"), { mode: secret.defaultMode });
  }
  symlinkSync(dated, join(folder, "..data"));
  for (const top of new Set(items.map(({ path }) => path.split("/")[0]!)))
    symlinkSync(join("..data", top), join(folder, top));
}
