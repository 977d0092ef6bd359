import type { HostLogin } from "../../components/fleet/directory";
import { directRoute } from "../../components/fleet/reach/direct";
import type { Route, Via } from "../../components/fleet/reach/route";
import { routerFor } from "../../components/fleet/reach/routes";
import { DIRECT } from "../../components/fleet/reach/via";
import { messageOf, MusterError } from "../../lib/errors";

const TRY_MS = 10_000;

/** The way to one host. With no `via`, it is the direct one if that works, else the platform's fallback. */
export async function chooseRoute(
  login: HostLogin,
  via: Via | undefined,
  note: (line: string) => void,
): Promise<Route> {
  const { host, fallback } = login;
  const by = async (way: Via): Promise<Route> => {
    if (!host.address && (way === DIRECT || typeof way !== "string"))
      throw new MusterError(`${host.name} has no address at the moment. muster status says why.`);
    const router = routerFor(login, way, false);
    await router.check();
    return router.routeTo(host);
  };
  if (via || !fallback) return by(via ?? DIRECT);
  const problem = await directProblem(login);
  if (!problem) return by(DIRECT);
  const route = await by(fallback).catch((error) => {
    throw new MusterError(`${host.name} ${problem}, and --via ${fallback} is closed too.\n${messageOf(error)}`);
  });
  note(`${host.name} ${problem}, so SSH goes ${route.where(host.address)}. --via ${fallback} skips this test.`);
  return route;
}

/** On another network, some other machine may have the host's address. So it logs in, if it has the key. */
async function directProblem({ host, privateKey }: HostLogin): Promise<string | undefined> {
  if (!host.address) return "has no address at the moment";
  const [route, signal] = [directRoute(host.port), AbortSignal.timeout(TRY_MS)];
  if (privateKey && !host.hasOwnLogin) {
    const { tryLogin } = require("../../components/fleet/login") as typeof import("../../components/fleet/login");
    const { state, cause } = await tryLogin({ host, route, privateKey }, signal);
    return state === "ready" ? undefined : cause;
  }
  return route.dial(host.address, signal).then(
    (socket) => void socket.destroy(),
    () => `does not answer SSH ${route.where(host.address)}`,
  );
}
