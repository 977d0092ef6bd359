import { z } from "zod";
import { ARCHITECTURES, hostArch, type Arch } from "../schema";
import { isDigest } from "./reference";
import { Refusal, type Registry } from "./registry";

// A digest goes into paths and URLs, so nothing else may pass for one.
const descriptor = z.object({
  mediaType: z.string().default(""),
  digest: z.string().refine(isDigest),
  size: z.number(),
  platform: z.object({ architecture: z.string() }).optional(),
});
const manifest = z.union([
  z.object({ manifests: z.array(descriptor) }),
  z.object({ config: descriptor, layers: z.array(descriptor) }),
]);

export type Layer = z.output<typeof descriptor>;

/** An image for one architecture. */
export interface Manifest {
  digest: string;
  arch: Arch;
  layers: Layer[];
}

/** Of an index it takes the image for `wanted`, else that for this machine, else one that can be emulated. */
export async function readManifest(registry: Registry, version: string, wanted?: Arch): Promise<Manifest> {
  const { content, digest } = await registry.json<unknown>("manifests", version);
  const { data } = manifest.safeParse(content);
  if (!data) throw new Refusal("its manifest is not that of an OCI or Docker image");
  if ("layers" in data) {
    // Builders write their own architecture into an image that has nothing but a disk, so the spec's wins.
    return { digest, layers: data.layers, arch: wanted ?? (await architectureOf(registry, data.config.digest)) };
  }
  const choices = wanted ? [wanted] : [hostArch(), ...ARCHITECTURES];
  for (const arch of choices) {
    const entry = data.manifests.find(({ platform }) => (platform?.architecture ?? arch) === arch);
    if (entry) return readManifest(registry, entry.digest, entry.platform ? arch : wanted);
  }
  const offered = data.manifests.map(({ platform }) => platform?.architecture).filter((it) => it !== "unknown");
  throw new Refusal(`it is for ${[...new Set(offered)].join(", ") || "no architecture"}, and not for ${choices[0]}`);
}

async function architectureOf(registry: Registry, config: string): Promise<Arch> {
  const { architecture } = (await registry.json<{ architecture?: string }>("blobs", config)).content;
  const arch = architecture ? ARCHITECTURES.find((it) => it === architecture) : hostArch();
  if (!arch) throw new Refusal(`it is for ${architecture}, and muster boots only ${ARCHITECTURES.join(" and ")}`);
  return arch;
}
