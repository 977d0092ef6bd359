// The ESLint rule for what may import what. It finds the platforms by their folders, so a new one needs no edit here.
const { readFileSync } = require("node:fs");
const { join, posix, relative } = require("node:path");
const { peerDependenciesMeta } = require("../package.json");

const ROOT = join(__dirname, "..");

/** Imports run one way: each of these folders may import only those in the rows above it. */
const LAYERS = [
  ["lib"],
  ["components/pulumi"],
  ["components/fleet", "components/cluster"],
  ["components/kubernetes"],
  ["components/services"],
  ["components/platforms"],
  ["stacks"],
  ["cli", "index.ts"],
];

/** What each folder must not import beyond that. */
const FORBIDDEN = {
  lib: ["components", "toolchain", "sandbox", "@pulumi"],
  toolchain: ["components", "stacks", "cli", "sandbox"],
  // A stand-in that used the product's code would share its mistakes.
  sandbox: ["components", "stacks", "cli"],
  components: ["stacks", "cli", "toolchain", "sandbox"],
  "components/fleet": ["@pulumi/kubernetes"],
  "components/cluster": ["@pulumi/kubernetes"],
  stacks: ["toolchain", "sandbox"],
  "index.ts": ["cli", "toolchain", "sandbox"],
};

/** The library's entry file, the registry, and the readers of file formats that belong to one platform. */
const MAY_NAME_PLATFORMS = ["components/index.ts", "components/platforms/index.ts", "stacks/fleet/kubespray.ts"];

const isIn = (path, folder) => `${path}/`.startsWith(`${folder}/`);
const layerOf = (path) => LAYERS.findIndex((folders) => folders.some((folder) => isIn(path, folder)));
const platformOf = (path) => /^components\/platforms\/(?!(?:index|platform)(?:\.ts)?$)([^/]+)/.exec(path)?.[1];

/** A platform lists its optional packages in its index.ts. */
function listsPackage(platform, name) {
  return readFileSync(join(ROOT, "components", "platforms", platform, "index.ts"), "utf8").includes(`"${name}"`);
}

/** Why `file`, a path from the project's root, must not import `specifier`. Undefined if it may. */
function importFault(file, specifier) {
  const target = specifier.startsWith(".") ? posix.join(posix.dirname(file), specifier) : specifier;
  const forbidden = Object.entries(FORBIDDEN).flatMap(([folder, names]) => (isIn(file, folder) ? names : []));
  if (forbidden.some((name) => isIn(target, name)) || (layerOf(file) >= 0 && layerOf(target) > layerOf(file)))
    return `Imports run one way, so this file must not import ${target}.`;

  const [from, to] = [platformOf(file), platformOf(target)];
  if (to && to !== from && !MAY_NAME_PLATFORMS.includes(file))
    return `Only the platform ${to} may import its own files. Use the registry, or move what is shared out of its folder.`;

  const optional = Object.keys(peerDependenciesMeta).find((name) => isIn(target, name));
  if (optional && !isIn(file, "sandbox") && !(from && listsPackage(from, optional)))
    return `${optional} is optional, so only a platform that has it in its packages may import it.`;
}

const importRule = {
  create(context) {
    const check = (node) => {
      const message = typeof node.value === "string" && importFault(relative(ROOT, context.filename), node.value);
      if (message) context.report({ node, message });
    };
    return { "Literal.source, CallExpression[callee.name='require'] > Literal": check };
  },
};

module.exports = { importFault, importRule };
