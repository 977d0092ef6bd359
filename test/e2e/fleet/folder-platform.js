// A fleet platform whose machines are files in a folder. It is preloaded, and uses nothing but the seam.
const { randomBytes } = require("node:crypto");
const { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { join, resolve } = require("node:path");

const muster = (path) => require(`../../../dist/${path}`);

// A bundle has a registry of its own, so the modules that it was made from take its place.
const Module = require("node:module");
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = (...args) =>
  resolveFilename(...args)
    .replace("/bundle/cli.js", "/cli/main.js")
    .replace("/bundle/runtime.js", "/components/runtime.js");

/** One resource for the whole fleet. It also keeps the seed of the keys. */
const machines = {
  async create(inputs) {
    for (const file of inputs.files) writeFileSync(file, `127.0.9.${inputs.files.indexOf(file) + 1}`);
    return { id: "machines", outs: { seed: randomBytes(32).toString("hex"), ...inputs } };
  },
  async update(id, { seed, files }, inputs) {
    await machines.delete(id, { files });
    return machines.create({ ...inputs, seed });
  },
  delete: async (_id, { files }) => files.forEach((file) => rmSync(file, { force: true })),
};

function load(settings, context, report) {
  const plan = muster("components/fleet/plan").planFleet(
    settings,
    context,
    muster("components/fleet/guest").resolveGuest,
    report,
  );
  const folder = resolve(context.folder, settings.folder);
  const fileOf = (host) => join(folder, `${plan.name}.${host}`);
  const addressOf = (host) => (existsSync(fileOf(host)) ? readFileSync(fileOf(host), "utf8") : undefined);
  const running = plan.hosts.map(({ name }) => name);
  const leftover = (name) => ({
    description: name,
    ownership: "foreign",
    remove: async () => rmSync(join(folder, name)),
  });
  return {
    plan,
    running,
    where: `in the folder ${settings.folder}`,
    defaultStack: plan.name,
    isDisposable: true,
    render: () => running.map(fileOf),
    hasCredentials: () => true,
    preflight: async () => void readdirSync(folder),
    custody: {
      survey: async () => ({ adopted: [], changedHands: [], debris: [] }),
      findLasting: async () => [],
      findLeftovers: async () => readdirSync(folder).map(leftover),
    },
    create(parent, name) {
      const { unsecret } = require("@pulumi/pulumi");
      const { PackagedResource } = muster("components/pulumi/packaged-resource");
      const { loginKey, pinnedHost } = muster("components/fleet/keys");
      const inputs = { files: running.map(fileOf), seed: undefined };
      const { seed } = new PackagedResource("Files", name, inputs, { parent, additionalSecretOutputs: ["seed"] });
      return {
        hosts: unsecret(seed).apply((known) =>
          plan.hosts.map((host) => pinnedHost(plan, host, addressOf(host.name), known)),
        ),
        privateKey: seed.apply((known) => loginKey(plan, known).privateKey),
      };
    },
    connect: () => ({
      watch: (hosts) => ({
        source: folder,
        follow: async () => undefined,
        statuses: () =>
          hosts.map(({ name: host }) =>
            addressOf(host)
              ? { host, state: "ready", cause: "is a file", address: addressOf(host) }
              : { host, state: "gone", cause: "is no file" },
          ),
      }),
      diagnostics: async (hosts) => Object.fromEntries(hosts.map((host) => [`${host}/path.txt`, fileOf(host)])),
    }),
  };
}

muster("components/platforms").registerPlatform("folder", () => ({
  fleet() {
    const { strictMap, text } = muster("lib/schema");
    const { specKeys, machineKeys, machinesOf } = muster("components/fleet/schema");
    const schema = strictMap({ ...specKeys, platform: text, folder: text, ...machinesOf(machineKeys) });
    return { schema, identityKeys: ["folder"], load };
  },
  resources: { Files: () => machines },
  review: () => ({}),
  packages: [],
  tools: [],
}));
