import type { Env } from "../process";
import { runPlugin, type Issued } from "./exec-plugin";
import type { KubeContext } from "./kubeconfig";
import { oidcLogin } from "./oidc";
import { Renewable } from "./renewable";

/** A process makes many clients, and a login can take seconds or ask for a code. */
const logins = new Map<string, Renewable<Issued>>();

/** What issues the user's credentials. As with kubectl, there is none if the kubeconfig holds credentials itself. */
export function loginOf(context: KubeContext, env: Env): Renewable<Issued> | undefined {
  const { cluster, user } = context;
  const { exec, "auth-provider": provider } = user;
  if (user.token || user.tokenFile || user.username) return undefined;
  if (exec ? user["client-certificate"] || user["client-certificate-data"] : !provider) return undefined;

  const id = JSON.stringify(exec ? [exec, cluster] : (context.userEntry ?? provider));
  const fullEnv = { ...process.env, ...env };
  if (!logins.has(id))
    logins.set(id, new Renewable(exec ? () => runPlugin(exec, cluster, fullEnv) : oidcLogin(context, fullEnv)));
  return logins.get(id);
}
