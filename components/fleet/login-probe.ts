import type { InventoryHost } from "./inventory/inventory";
import type { Route } from "./reach/route";
import type { Diagnosis } from "./readiness";
import type { Login } from "./login";

const AT_ONCE = 32;
/** Most silent hosts are only booting, and the platform should not be asked about each of them twice a second. */
const FALLBACK_EVERY_MS = 3000;

export interface HostRoutes {
  first: Route;
  /** For a host that does not accept a login by the first. */
  fallback?: Route;
}

interface Trial {
  diagnosis: Diagnosis;
  /** When the next attempt may start. */
  due: number;
  /** The last failed attempt by the fallback, and when it ended. */
  fallback?: Login & { at: number };
}

export type LogIn = (host: InventoryHost, route: Route, stop: AbortSignal) => Promise<Login>;

/** Tries to log in to hosts, in the background, until it has worked for each at its current address. */
export class LoginProbe {
  /** The route of each host's last login, by its name. */
  readonly taken = new Map<string, Route>();
  hasFallenBack = false;
  private readonly trials = new Map<string, Trial>();
  private open = 0;

  /** `onFallback` is called for the first host that needs its fallback, with how it failed by its first route. */
  constructor(
    private readonly logIn: LogIn,
    private readonly onFallback: (host: InventoryHost, failure: Diagnosis, fallback: Route) => void,
    private readonly stop: AbortSignal,
  ) {}

  /** What is known now. Starts another attempt when one is due. */
  status(host: InventoryHost, routes: HostRoutes, untilTried: string): Diagnosis {
    const key = `${host.name} ${host.address}`;
    const trial = this.trials.get(key) ?? { diagnosis: { state: "waiting", cause: untilTried }, due: 0 };
    this.trials.set(key, trial);
    if (trial.diagnosis.state !== "ready" && performance.now() >= trial.due && this.open < AT_ONCE) {
      trial.due = Infinity;
      this.open++;
      void this.attempt(host, routes, trial).then((diagnosis) => {
        this.open--;
        Object.assign(trial, { diagnosis, due: performance.now() + routes.first.retrySeconds * 1000 });
      });
    }
    return trial.diagnosis;
  }

  private async attempt(host: InventoryHost, { first, fallback }: HostRoutes, trial: Trial): Promise<Diagnosis> {
    const by = async (route: Route): Promise<Login> => {
      const login = await this.logIn(host, route, this.stop);
      if (login.state === "ready") this.taken.set(host.name, route);
      else if (route === fallback) trial.fallback = { ...login, at: performance.now() };
      return login;
    };
    if (!fallback) return by(first);
    // What one host needed, the others most likely need too.
    if (this.hasFallenBack) {
      const login = await by(fallback);
      if (login.state === "ready") return login;
    }
    const direct = await by(first);
    if (direct.state === "ready") return direct;
    if (performance.now() - (trial.fallback?.at ?? -Infinity) >= FALLBACK_EVERY_MS) {
      const login = await by(fallback);
      if (login.state === "ready") {
        // The guest may have come up only between the two attempts.
        const again = await by(first);
        if (again.state === "ready") return again;
        if (!this.hasFallenBack && !this.stop.aborted) this.onFallback(host, again, fallback);
        this.hasFallenBack = true;
        return login;
      }
    }
    return together(direct, trial.fallback!, fallback.where(host.address));
  }
}

/** An SSH server's refusal says more than silence. A barred fallback ends nothing, since the guest may be booting. */
function together(direct: Login, fallback: Login, where: string): Diagnosis {
  if (!direct.silence) return direct;
  if (!fallback.silence) return fallback;
  return {
    state: "waiting",
    cause: `${direct.cause}, nor ${where} (${fallback.silence})`,
    next: [direct.next, fallback.next].join("\n"),
  };
}
