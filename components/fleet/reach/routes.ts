import type { InventoryHost } from "../inventory/inventory";
import { directRoute } from "./direct";
import { jumpRoute, requireJumpHost } from "./jump";
import type { Route, Via } from "./route";
import { DIRECT } from "./via";

/** One kind of route, for any host of a fleet. */
export interface Router {
  /** Fails if this account or machine cannot use it. It needs no VM, so it is asked before any is created. */
  check(): Promise<void>;
  routeTo(host: InventoryHost): Route | Promise<Route>;
}

/** The routes that a platform adds to `direct` and a jump host. */
export interface PlatformRoutes {
  /** By the names in its definition's `routes`. */
  routers?: Record<string, Router>;
  /** The one to try, when nobody has chosen, for a host that does not answer directly. */
  fallback?: string;
}

/** `willLogIn` is whether muster itself is going to, and so with nobody there to answer ssh's questions. */
export function routerFor({ routers }: PlatformRoutes, via: Via, willLogIn: boolean): Router {
  if (via === DIRECT) return { check: () => Promise.resolve(), routeTo: ({ port }) => directRoute(port) };
  if (typeof via === "string") return routers![via]!;
  return {
    check: () => (willLogIn ? requireJumpHost(via.jump) : Promise.resolve()),
    routeTo: ({ port }) => jumpRoute(via.jump, port),
  };
}
