const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const typescript = require("typescript-eslint");
const { importRule } = require("./scripts/import-rule");

module.exports = defineConfig(
  { ignores: ["dist/", ".muster/"] },
  js.configs.recommended,
  {
    files: ["**/*.js", "{plugins,toolchain/launchers}/pulumi-*"],
    languageOptions: {
      sourceType: "commonjs",
      globals: { process: "readonly", console: "readonly", __dirname: "readonly" },
    },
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
  {
    files: ["index.ts", "{cli,components,lib,sandbox,stacks,toolchain}/**/*.ts"],
    plugins: { muster: { rules: { imports: importRule } } },
    rules: { "muster/imports": "error" },
  },
);
