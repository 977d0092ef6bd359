import { Client } from "ssh2";
import type { InventoryHost } from "./inventory/inventory";
import type { Diagnosis } from "./readiness";
import { messageOf } from "../../lib/errors";

const AT_ONCE = 32;
const RETRY_MS = 500;
const ATTEMPT_MS = 20_000;

interface Trial {
  diagnosis: Diagnosis;
  /** When the next attempt may start. */
  due: number;
}

/** Tries to log in to hosts, in the background, until it has worked for each at its current address. */
export class LoginProbe {
  private readonly trials = new Map<string, Trial>();
  private readonly open = new Set<Client>();

  constructor(private readonly privateKey: string) {}

  /** What is known now. Starts another attempt when one is due. */
  status(host: InventoryHost, untilTried: string): Diagnosis {
    const key = `${host.name} ${host.address}`;
    const trial = this.trials.get(key) ?? {
      diagnosis: { state: "waiting", cause: untilTried },
      due: 0,
    };
    this.trials.set(key, trial);
    if (trial.diagnosis.state !== "ready" && performance.now() >= trial.due && this.open.size < AT_ONCE) {
      trial.due = Infinity;
      void this.attempt(host).then((diagnosis) =>
        Object.assign(trial, { diagnosis, due: performance.now() + RETRY_MS }),
      );
    }
    return trial.diagnosis;
  }

  close(): void {
    for (const client of this.open) client.destroy();
  }

  /** An open port proves nothing: sshd listens while the boot still bars logins. So a command has to run. */
  private attempt({ address, port, user, hostKey }: InventoryHost): Promise<Diagnosis> {
    const client = new Client();
    const timer = setTimeout(() => client.destroy(), ATTEMPT_MS);
    this.open.add(client);
    const outcome = new Promise<Diagnosis>((resolve) => {
      const refuse = (cause: string, next: string): void =>
        resolve({ state: "waiting", cause: `${cause} at ${address}`, next });
      const readsBootData = "Check that the image reads its boot data, and that bootFormat fits it.";
      const onError = (error: Error & { level?: string }): void => {
        // Neither of the first two is final: sshd may start before the boot data is applied.
        if (/host denied|host key format/i.test(error.message))
          refuse("answers with a host key other than the pinned one", readsBootData);
        else if (error.level === "client-authentication") refuse(`refuses the login of ${user}`, readsBootData);
        else {
          const reason = (error as NodeJS.ErrnoException).code ?? messageOf(error);
          refuse(
            `does not answer SSH (${reason})`,
            `Check that the guest boots, and that this machine can reach port ${port} there. If it cannot, use --wait address.`,
          );
        }
      };
      client.on("error", onError).on("close", () => onError(new Error("connection closed")));
      client.on("ready", () =>
        client.exec("true", (error, channel) => {
          if (error) return onError(error);
          channel.resume().on("exit", (code) => {
            if (code === 0) resolve({ state: "ready", cause: `accepts logins at ${address}` });
            else refuse(`lets ${user} in but runs no command`, readsBootData);
          });
        }),
      );
      client.connect({
        host: address,
        port,
        username: user,
        privateKey: this.privateKey,
        algorithms: { serverHostKey: ["ssh-ed25519"] },
        hostVerifier: (key: Buffer) => key.toString("base64") === hostKey.split(" ")[1],
        readyTimeout: 10_000,
      });
      client.setNoDelay(true);
    });
    return outcome.finally(() => {
      clearTimeout(timer);
      this.open.delete(client);
      client.end();
    });
  }
}
