const project = (name, extra) => ({
  displayName: name,
  testMatch: [`<rootDir>/test/${name}/**/*.test.ts`],
  modulePathIgnorePatterns: ["<rootDir>/dist/", "<rootDir>/.muster/"],
  transform: { "\\.ts$": ["ts-jest", { diagnostics: false }] },
  ...extra,
});

const withToolchain = {
  globalSetup: "<rootDir>/test/e2e/support/setup.ts",
  globalTeardown: "<rootDir>/test/e2e/support/teardown.js",
};

module.exports = {
  testTimeout: 300_000,
  testSequencer: "<rootDir>/test/e2e/support/sequencer.js",
  projects: [project("unit"), ...["e2e", "crowd", "soak", "guest"].map((name) => project(name, withToolchain))],
};
