import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { typeOf } from "../../../sandbox/azure/resource";
import type { Write } from "../../../sandbox/azure/resource-manager";
import { scratchFolder } from "../../support/files";
import { launch } from "../../support/program";
import { toolEnv } from "./environment";

/**
 * The newest versions that this Bicep has types for. Azure's bodies are sent at later ones, and are checked at these. A
 * stamp's are checked at the versions that they were sent with.
 */
const NEWEST: [RegExp, string][] = [
  [/^Microsoft\.Network\/dnszones/i, "2018-05-01"],
  [/^Microsoft\.Network\/privateDnsZones/i, "2020-06-01"],
  [/^Microsoft\.Network\//i, "2024-01-01"],
  [/^Microsoft\.Compute\/galleries/i, "2023-07-03"],
  [/^Microsoft\.Compute\/disks/i, "2023-10-02"],
  [/^Microsoft\.Compute\//i, "2024-03-01"],
  [/^Microsoft\.Storage\//i, "2023-05-01"],
  [/^Microsoft\.ManagedIdentity\//i, "2023-01-31"],
  [/^Microsoft\.Authorization\//i, "2022-04-01"],
  [/^Microsoft\.Resources\//i, "2024-03-01"],
];
const [MISSING, READ_ONLY] = ["BCP035", "BCP073"];
/** The stand-in gives these to every resource, also where Azure's type has none. */
const ON_EVERY_RESOURCE = /^The property "(etag|type|provisioningState)" is not allowed/;

/** Has Microsoft's Bicep check the body of every request that these stand-ins have got. */
export async function expectValidBodies(...clouds: { writes: Write[] }[]) {
  const writes = clouds.flatMap((cloud) => cloud.writes);
  expect(writes).not.toEqual([]);
  expect(await bicepFindings(writes)).toEqual([]);
}

/** One line for each property that is unknown, missing, mistyped or read-only, and for each version that is unknown. */
export async function bicepFindings(writes: Write[]) {
  const folder = scratchFolder();
  const findings: string[] = [];
  for (const isGroup of [true, false]) {
    const chosen = writes.filter(({ id }) => typeOf(id).endsWith("/resourceGroups") === isGroup);
    if (chosen.length === 0) continue;
    const blocks = chosen.map(declaration);
    const writeAtLine = blocks.flatMap((block, i) => block.split("\n").map(() => chosen[i]!));
    const scope = `targetScope = '${isGroup ? "subscription" : "resourceGroup"}'`;
    writeFileSync(join(folder, "bodies.bicep"), [...blocks, scope].join("\n"));
    const command = ["bicep", "lint", "--no-restore", "bodies.bicep"];
    const { status, output } = await launch(command, { cwd: folder, env: toolEnv(folder) }).result;
    // Most of these are only warnings, so the status says little. The other lines are about style.
    const found = [...output.matchAll(/\((\d+),\d+\) : \w+ (BCP\d+): (.*?)(?: If this is| \[http|$)/gm)];
    if (status !== 0 && found.length === 0) throw new Error(`bicep failed: ${output}`);
    for (const [, line, code, message] of found) {
      const { method, id, body } = writeAtLine[Number(line) - 1]!;
      // An update sends back parts that a GET gave, and Resource Manager ignores what is read-only in it.
      const isEcho =
        (code === READ_ONLY || ON_EVERY_RESOURCE.test(message!)) && JSON.stringify(body).includes('"etag":');
      if (!isEcho && !(code === MISSING && method === "PATCH"))
        findings.push(`${id.split("/").slice(-2).join("/")}: ${code} ${message}`);
    }
  }
  return findings;
}

function declaration({ method, id, apiVersion, body }: Write, n: number) {
  const target = method === "POST" ? id.replace(/\/[^/]+$/, "") : id;
  const type = typeOf(target);
  const newest = NEWEST.find(([pattern]) => pattern.test(type))?.[1] ?? apiVersion;
  const version = apiVersion > newest ? newest : apiVersion;
  // Bicep refuses one name twice, and a resource is written many times.
  const name = [...Array(type.split("/").length - 2).fill("parent"), `resource${n}`].join("/");
  const head = `resource r${n} '${type}@${version}'`;
  if (method !== "POST") return `${head} = ${literal({ ...body, name })}`;
  const action = id.split("/").at(-1)!.replace(/^L/, "l");
  return `${head} existing = ${literal({ name })}\noutput o${n} object = r${n}.${action}('${version}', ${literal(body)})`;
}

function literal(value: unknown): string {
  if (typeof value === "string")
    return `'${value
      .replace(/[\\'$]/g, "\\$&")
      .replace(/\n/g, "\\n")
      .replace(/\r/g, "\\r")}'`;
  // Bicep has no literal for a fraction.
  if (typeof value === "number" && !Number.isInteger(value)) return `json('${value}')`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return ["[", ...value.map(literal), "]"].join("\n");
  return ["{", ...Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`), "}"].join("\n");
}
