import { createPrivateKey } from "node:crypto";
import type { Report } from "../../../lib/faults";
import { combine } from "../../../lib/combine";
import type { Data } from "../../../lib/merge";
import { readKeyPair, type KeyPair } from "../../../lib/ssh-keys";

/** The chart's public endpoints, by their key under `ingress`. */
export const ENDPOINTS = {
  api: { key: "compute", portKey: "api", subdomain: "compute", service: "nova-api", port: 8774 },
  novnc: {
    key: "compute_novnc_proxy",
    portKey: "novnc_proxy",
    subdomain: "vnc",
    service: "nova-novncproxy",
    port: 6080,
  },
};

export type Endpoint = keyof typeof ENDPOINTS;

const REPLICATED = ["api_metadata", "osapi", "conductor", "scheduler", "novncproxy"];
/** The chart's own Ingresses and their Services would compete with muster's. */
const SWITCHED_OFF = ["osapi", "metadata", "novncproxy"].flatMap((it) => [`ingress_${it}`, `service_ingress_${it}`]);

/** The values that the user's are merged over, for openstack-helm's Nova chart. */
export function builtInValues(domain: string | undefined, key: KeyPair | undefined): Data {
  const endpoints = Object.values(ENDPOINTS).map(({ key: name, portKey, subdomain }): [string, Data] => [
    name,
    {
      scheme: { public: "https" },
      host_fqdn_override: { public: { host: `${subdomain}.${domain}` } },
      port: { [portKey]: { public: 443 } },
    },
  ]);
  return {
    ...(domain && { endpoints: Object.fromEntries(endpoints) }),
    network: {
      backend: ["openvswitch"],
      ...(key && { ssh: { enabled: true, public_key: key.publicKey, private_key: key.privateKey } }),
    },
    // The chart would create m1.* flavors of its own.
    bootstrap: { structured: { flavors: { enabled: false } } },
    pod: { replicas: Object.fromEntries(REPLICATED.map((name) => [name, 3])) },
    conf: { nova: { DEFAULT: { log_config_append: null } } },
    manifests: Object.fromEntries([...SWITCHED_OFF, "job_storage_init"].map((name) => [name, false])),
  };
}

const ATMOSPHERE: Data = {
  endpoints: { compute: { path: { default: "/v2.1" } }, compute_novnc_proxy: { path: { default: "/vnc_lite.html" } } },
  pod: { useHostNetwork: { novncproxy: false }, replicas: { spiceproxy: 3 } },
  manifests: { ingress_spiceproxy: false, service_ingress_spiceproxy: false },
};

/**
 * More of Atmosphere's values. They are apart from the others so that they cause no upgrade of a release that was made
 * without them. Such a release has the chart's app.kubernetes.io labels in its selectors, and gets the second preset.
 */
export const PRESETS: Data[] = [
  combine(ATMOSPHERE, { pod: { labels: { include_app_kubernetes_io: false } } }),
  ATMOSPHERE,
];

/** The key with which compute nodes log in to each other. */
export function migrationKey(privateKey: string, report: Report): KeyPair | undefined {
  const pair = readKeyPair(fromPkcs8(privateKey));
  return typeof pair === "string"
    ? void report(["ssh", "privateKey"], pair.replace(", or let muster make a key", ""))
    : pair;
}

/** OpenSSL writes PKCS#8, which `readKeyPair` reads only in the key type's older format. */
function fromPkcs8(text: string): string {
  if (!text.includes("BEGIN PRIVATE KEY")) return text;
  try {
    const key = createPrivateKey(text);
    return key.export({ format: "pem", type: key.asymmetricKeyType === "rsa" ? "pkcs1" : "sec1" }).toString();
  } catch {
    return text;
  }
}
