import type { Cloud } from "../../../sandbox/cloud-script";

/** Drives the VMs of one fleet on a sandbox's cloud. `env` is the sandbox's. A host may be `all`. */
export function cloudGuests(env: Record<string, string | undefined>, cloud: Cloud, fleet: string) {
  const call = async (path: string, host: string, body = "") => {
    const query = new URLSearchParams({ cloud, fleet, host });
    const response = await fetch(`${env.MUSTER_SANDBOX_GUESTS_URL}/${path}?${query}`, { method: "POST", body });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text;
  };
  return {
    /** Sets the steps for the host's next VMs. With none, they boot as usual. */
    script: (host: string, steps = "") => call("script", host, steps),
    /** Has a running VM play these steps, and resolves when it has. */
    play: (host: string, steps: string) => call("play", host, steps),
    /** The VMs that have a guest. */
    vms: async (): Promise<{ id: string; host: string; addresses: string[] }[]> => JSON.parse(await call("vms", "all")),
  };
}
