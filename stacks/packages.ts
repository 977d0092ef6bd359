import { MusterError } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/files";

export function isMissing(name: string): boolean {
  try {
    return !require.resolve(name);
  } catch {
    return true;
  }
}

/** A platform's packages are optional dependencies, so that only its users have to install them. */
export function requirePackages(platform: string, packages: string[]): void {
  if (!packages.some(isMissing)) return;
  const { peerDependencies } = require(`${PACKAGE_ROOT}/package.json`) as { peerDependencies: Record<string, string> };
  const wanted = packages.filter(isMissing).map((name) => `"${name}@${peerDependencies[name]}"`);
  throw new MusterError(`The platform ${platform} needs further packages. Run: npm install ${wanted.join(" ")}`);
}
