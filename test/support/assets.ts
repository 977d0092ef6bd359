import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes what `openshift-install create ignition-configs` would, at its real size, with a secret to search for. */
export function writeAssets(folder: string, clusterName: string, metadata: object = {}) {
  const infraId = `${clusterName}-b4d9q`;
  const [bootstrapSecret, masterSecret] = [randomBytes(24).toString("hex"), randomBytes(24).toString("hex")];
  const file = (path: string, text: string) => ({ path, contents: { source: `data:,${text}` } });
  const bootstrapIgnition = JSON.stringify({
    ignition: { version: "3.2.0" },
    storage: { files: [file("/root/pull-secret", bootstrapSecret), file("/opt/manifests", "x".repeat(300_000))] },
  });
  const masterIgnition = JSON.stringify({
    ignition: {
      version: "3.2.0",
      config: { merge: [{ source: `https://api-int.${clusterName}.example.com:22623/config/master` }] },
    },
    storage: { files: [file("/etc/token", masterSecret)] },
  });
  mkdirSync(join(folder, "auth"), { recursive: true });
  writeFileSync(join(folder, "metadata.json"), JSON.stringify({ clusterName, infraID: infraId, ...metadata }));
  writeFileSync(join(folder, "bootstrap.ign"), bootstrapIgnition);
  writeFileSync(join(folder, "master.ign"), masterIgnition);
  return { clusterName, infraId, bootstrapIgnition, masterIgnition, secrets: [bootstrapSecret, masterSecret] };
}

export type Assets = ReturnType<typeof writeAssets>;
