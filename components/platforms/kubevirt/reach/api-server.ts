import { join } from "node:path";
import { MusterError } from "../../../../lib/errors";
import { PACKAGE_ROOT } from "../../../../lib/files";
import type { KubeClient } from "../../../../lib/kube/client";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { shellQuote, type Env } from "../../../../lib/process";
import type { Router } from "../../../fleet/reach/routes";
import type { FleetHost } from "../fleet/fleet-host";
import { isAllowed } from "../preflight";
import { pinnedSource } from "./pinned-source";
import { PORT_FORWARD_RIGHT } from "./rights";

/** How long a connection waits for an address to come back. */
const WAIT_SECONDS = 120;

/** Routes through KubeVirt's portforward subresource. `source` and `env` are what `client` was made from. */
export function apiServerRouter(client: KubeClient, namespace: string, source: KubeSource, env: Env): Router {
  let pinned: KubeSource | undefined;
  return {
    async check() {
      const { text, advice, ...right } = PORT_FORWARD_RIGHT;
      if (await isAllowed(client, { ...right, namespace })) return;
      throw new MusterError(`Missing rights in the namespace ${namespace}: ${text}. ${advice}`);
    },

    routeTo(host) {
      const { namespace: home, name, runStrategy } = (host as FleetHost).vm;
      const vm = { namespace: home, name, port: host.port, restarts: Boolean(runStrategy) };
      const command = [
        ...[process.execPath, join(PACKAGE_ROOT, "dist", "bundle", "proxy-command.js"), `--seconds=${WAIT_SECONDS}`],
        ...Object.entries((pinned ??= pinnedSource(source, env))).flatMap(([key, it]) => (it ? `--${key}=${it}` : [])),
        ...(vm.restarts ? ["--restarts"] : []),
        ...[home, name],
      ];
      return {
        where: () => "through the API server",
        advice: `Check that the guest boots, and that no NetworkPolicy keeps virt-api from its port ${host.port}.`,
        retrySeconds: 1,
        dial: (_address, signal) =>
          (require("./port-forward") as typeof import("./port-forward")).forwardPort(client, vm, signal),
        sshOptions: [
          ["ProxyCommand", `${command.map(shellQuote).join(" ").replaceAll("%", "%%")} %p`],
          // Longer than the tunnel's own wait, which can say what it was waiting for.
          ["ConnectTimeout", String(WAIT_SECONDS + 20)],
          // A load balancer before the API server may drop a connection and tell neither end.
          ["ServerAliveInterval", "30"],
        ],
      };
    },
  };
}
