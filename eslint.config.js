const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const typescript = require("typescript-eslint");

/** Imports run one way. Each folder lists the folders and packages that it must not load. */
const FORBIDDEN = {
  "lib/**": ["components", "stacks", "cli", "sandbox", "toolchain", "@pulumi"],
  "toolchain/**": ["components", "stacks", "cli", "sandbox"],
  "components/**": ["stacks", "cli", "sandbox", "toolchain"],
  "stacks/**": ["cli", "sandbox", "toolchain"],
  "index.ts": ["cli", "sandbox", "toolchain"],
  // A stand-in that used the product's code would share its mistakes.
  "sandbox/**": ["components", "stacks", "cli"],
};

function forbid(files, names) {
  const pattern = `/(^|\\.\\u002F)(${names.join("|")})(\\u002F|$)/`;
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
