import { isIP } from "node:net";
import { z } from "zod";
import { MusterError } from "../../../../lib/errors";
import type { LiveObject } from "../../../../lib/kube/objects";
import { connectsBySsh } from "../../../fleet/connection";
import type { InventoryHost } from "../../../fleet/inventory/inventory";
import { loginKey, pinnedHost, type KeySource } from "../../../fleet/keys";
import { jumpProblem } from "../../../fleet/reach/jump";
import { DIRECT } from "../../../fleet/reach/via";
import type { VmRecord } from "../addresses/tracker";
import type { KubeVirtPlan } from "./plan";
import { ROUTES } from "./schema";

// Anyone with rights in the namespace can write the Secret, and its texts go into the reader's ssh options.
const line = z.string().regex(/^\P{Cc}*$/u);
const stored = z.object({
  format: z.literal(1),
  via: z.union([z.enum(ROUTES), z.object({ jump: line.refine((jump) => !jumpProblem(jump)) })]).optional(),
  hosts: z.array(
    z.object({
      name: line,
      user: z.string().regex(/^\w[\w.@-]*$/),
      port: z.number().int(),
      hostKey: line,
      otherHostKeys: z.array(line).optional(),
      hasOwnLogin: z.boolean().optional(),
      hasNoSsh: z.boolean().optional(),
    }),
  ),
  vms: z.array(
    z.object({
      host: line,
      network: line,
      ipFamily: z.enum(["ipv4", "ipv6"]).optional(),
      uid: line.optional(),
      instanceUid: line.optional(),
      address: line.refine(isIP).optional(),
    }),
  ),
});

export interface StoredLogin {
  /** With no addresses. */
  hosts: InventoryHost[];
  vms: z.infer<typeof stored>["vms"];
  privateKey?: string;
}

/** The content of a kept fleet's Secret. It has no variables of the hosts, which may hold passwords. */
export function loginData(
  plan: KubeVirtPlan,
  source: KeySource,
  records: VmRecord[],
  withKey: boolean,
): Record<string, string> {
  const hosts = plan.hosts.map((host) => {
    const { name, user, port, hostKey, otherHostKeys, hasOwnLogin, vars } = pinnedHost(plan, host, "", source);
    return { name, user, port, hostKey, otherHostKeys, hasOwnLogin, hasNoSsh: !connectsBySsh(vars) || undefined };
  });
  const byHost = new Map(records.map((record) => [record.host, record]));
  const vms = plan.hosts.map(({ name: host, machine: { addressNetwork: network, ipFamily } }) => {
    const { uid, instanceUid, address } = byHost.get(host) ?? {};
    return { host, network, ipFamily, uid, instanceUid, address };
  });
  // That the job reached its hosts directly says nothing about the machine that will read this.
  const via = plan.via === DIRECT ? undefined : plan.via;
  return {
    "hosts.json": JSON.stringify({ format: 1, via, hosts, vms }),
    ...(withKey && { "ssh-privatekey": loginKey(plan, source).privateKey }),
  };
}

export function readLogin({ metadata, data = {} }: LiveObject & { data?: Record<string, string> }): StoredLogin {
  const textOf = (key: string): string | undefined => data[key] && Buffer.from(data[key], "base64").toString();
  try {
    const { via, hosts, vms } = stored.parse(JSON.parse(textOf("hosts.json") ?? ""));
    const asInventoryHost = ({ hasNoSsh, ...host }: (typeof hosts)[number]): InventoryHost => ({
      ...{ ...host, via, address: "", groups: [] },
      vars: hasNoSsh ? { ansible_connection: "other" } : {},
    });
    return { hosts: hosts.map(asInventoryHost), vms, privateKey: textOf("ssh-privatekey") };
  } catch {
    throw new MusterError(
      `The Secret ${metadata.namespace}/${metadata.name} holds no login that this muster can read. Use the version that kept the fleet, or muster console.`,
    );
  }
}
