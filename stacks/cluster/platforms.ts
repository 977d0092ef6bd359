import type { PlatformDefinition } from "./definition";

/** Each is loaded only for a spec that names it. */
export const PLATFORMS: Record<string, () => PlatformDefinition> = {};
