/** An image in a registry. */
export interface Reference {
  /** With its port, if it has one. */
  registry: string;
  repository: string;
  /** A digest, or else a tag. */
  version: string;
}

export const DOCKER_HUB = "docker.io";

const REGISTRY = /^(?:[a-z\d](?:[a-z\d.-]*[a-z\d])?|\[[\da-f:]+\])(?::\d{1,5})?$/i;
const NAME = /^([a-z\d](?:[a-z\d._/-]*[a-z\d])?)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[\da-f]{64}))?$/;

export function isPath(image: string): boolean {
  return /^(\.{1,2}|~)?\//.test(image);
}

export function isDigest(version: string): boolean {
  return /^sha256:[\da-f]{64}$/.test(version);
}

/** Reads a reference as Docker does. Undefined if it is none. */
export function parseReference(image: string): Reference | undefined {
  const [first = "", ...rest] = image.split("/");
  const namesRegistry = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const registry = namesRegistry ? registryName(first) : DOCKER_HUB;
  const [, name, tag = "latest", digest] = NAME.exec(namesRegistry ? rest.join("/") : image) ?? [];
  if (!name || /\/[./]|\.[./]/.test(name) || !REGISTRY.test(registry) || !URL.canParse(`https://${registry}`))
    return undefined;
  const repository = registry === DOCKER_HUB && !name.includes("/") ? `library/${name}` : name;
  return { registry, repository, version: digest ?? tag };
}

export function formatReference({ registry, repository, version }: Reference): string {
  return `${registry}/${repository}${isDigest(version) ? "@" : ":"}${version}`;
}

/** Docker Hub has three names. */
export function registryName(host: string): string {
  return /^(index|registry-1)\.docker\.io$/i.test(host) ? DOCKER_HUB : host.toLowerCase();
}
