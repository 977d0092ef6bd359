const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const typescript = require("typescript-eslint");

const ABOVE_STACKS = ["cli", "sandbox", "toolchain"];
const ABOVE_COMPONENTS = ["stacks", ...ABOVE_STACKS];
const AZURE_CODE = ["arm", "azure", "azurestack"].flatMap((name) => [name, `components/${name}`]);
const AZURE = [...AZURE_CODE, "@azure", "@pulumi/azure-native"];
const KUBEVIRT = ["kubevirt", "components/kubevirt", "@pulumi/kubernetes"];

/** Imports run one way. Each folder lists the folders and packages that it must not load. The last match counts. */
const FORBIDDEN = {
  "lib/**": ["components", "stacks", "cli", "sandbox", "toolchain", "@pulumi"],
  "toolchain/**": ["components", "stacks", "cli", "sandbox"],
  "components/**": [...ABOVE_COMPONENTS, ...AZURE],
  "stacks/**": [...ABOVE_STACKS, ...AZURE],
  "cli/**": AZURE,
  // These two registries are the only way to Azure's code, and load it late.
  "components/runtime.ts": ABOVE_COMPONENTS,
  "stacks/cluster/platforms.ts": ABOVE_STACKS,
  // Platforms never import each other, and what they share imports none of them.
  "components/cluster/**": [...ABOVE_COMPONENTS, ...AZURE, ...KUBEVIRT],
  "{components,stacks/cluster}/arm/**": [...ABOVE_COMPONENTS, ...KUBEVIRT, "(components/)?azure(stack)?"],
  "{components,stacks/cluster}/azure/**": [...ABOVE_COMPONENTS, ...KUBEVIRT, "(components/)?azurestack"],
  "{components,stacks/cluster}/azurestack/**": [
    ...ABOVE_COMPONENTS,
    ...KUBEVIRT,
    "(components/)?azure",
    "@pulumi/azure-native",
  ],
  "index.ts": ["cli", "sandbox", "toolchain"],
  // A stand-in that used the product's code would share its mistakes.
  "sandbox/**": ["components", "stacks", "cli"],
};

function forbid(files, names) {
  const pattern = `/(^|\\.\\u002F)(${names.join("|").replaceAll("/", "\\u002F")})(\\u002F|$)/`;
  const message = `${files} must not import ${names.join(", ")}.`;
  const selectors = [
    `[source.value=${pattern}]`,
    `CallExpression[callee.name="require"][arguments.0.value=${pattern}]`,
  ];
  return {
    files: [files],
    rules: { "no-restricted-syntax": ["error", ...selectors.map((selector) => ({ selector, message }))] },
  };
}

module.exports = defineConfig(
  { ignores: ["dist/", ".muster/"] },
  js.configs.recommended,
  {
    files: ["**/*.js", "toolchain/launchers/pulumi-*"],
    languageOptions: { sourceType: "commonjs", globals: { process: "readonly", console: "readonly" } },
  },
  {
    files: ["test/**/*.ts", "examples/**/*.ts"],
    extends: [typescript.configs.recommended],
    rules: { "@typescript-eslint/no-explicit-any": "off" },
  },
  {
    files: ["**/*.ts"],
    ignores: ["test/**", "examples/**"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  // Heavy modules are loaded late, and under Pulumi's ts-node only `require` can do that.
  { files: ["**/*.ts"], rules: { "@typescript-eslint/no-require-imports": "off" } },
  Object.entries(FORBIDDEN).map(([files, names]) => forbid(files, names)),
);
