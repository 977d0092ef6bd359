import type { CloudEntry } from "./cloud-entry";

/** A login at an OpenID Connect provider, whose token Keystone exchanges for one of its own. */
export interface Federation {
  /** Below Keystone's URL. */
  path: string;
  /** The access token, or how to get one. */
  source: string | OidcGrant;
}

export interface OidcGrant {
  tokenUrl?: string;
  discoveryUrl?: string;
  /** The client's id and secret, with a colon between them. */
  client: string;
  form: Record<string, string>;
  /** The key of the token in the provider's answer. */
  tokenKey: string;
}

export interface Login {
  /** The `auth` of a request for a token. With `federation` it has only the scope. */
  auth: { identity?: object; scope?: object };
  federation?: Federation;
  /** A token that is used as it is, with no Keystone. */
  fixed?: { token: string; url: string };
}

const TYPES =
  "password, token, admin_token, v3applicationcredential, v3oidcpassword, v3oidcclientcredentials or v3oidcaccesstoken";

export function authTypeOf({ auth_type: given, ...settings }: CloudEntry["settings"]): string {
  if (given) return given.replace(/^v3/, "").replace("token_endpoint", "admin_token");
  if (settings.application_credential_secret) return "applicationcredential";
  if (settings.token && settings.endpoint) return "admin_token";
  return settings.token && !settings.password ? "token" : "password";
}

/** How to log in with an entry, as keystoneauth's plugin of its type would. `need` notes a key that is missing. */
export function loginOf({ settings, isFromFile }: CloudEntry, need: (key: string) => string, faults: string[]): Login {
  const domain = (of: string): object => {
    const [id, name] = [settings[`${of}_domain_id`], settings[`${of}_domain_name`]];
    if (id || name) return id ? { id } : { name };
    const shared = settings.domain_name ?? settings.default_domain_name;
    const sharedId = settings.domain_id ?? settings.default_domain_id ?? settings.default_domain ?? "default";
    return shared && !settings.domain_id ? { name: shared } : { id: sharedId };
  };
  const user = (): object =>
    settings.user_id ? { id: settings.user_id } : { name: need("username"), domain: domain("user") };
  const scope = (): object | undefined => {
    const { project_id, project_name, domain_id, domain_name, trust_id, system_scope } = settings;
    if (project_id) return { project: { id: project_id } };
    if (project_name) return { project: { name: project_name, domain: domain("project") } };
    if (trust_id) return { "OS-TRUST:trust": { id: trust_id } };
    if (system_scope) return { system: { all: true } };
    if (domain_id || domain_name) return { domain: domain_id ? { id: domain_id } : { name: domain_name } };
    // Keystone then takes the user's default project. Among variables, one was more likely not exported.
    return isFromFile ? undefined : { project: need("project_name") };
  };
  const identity = (method: string, details: object): object => ({ methods: [method], [method]: details });
  const federated = (source: Federation["source"]): Login => {
    const [provider, protocol] = [need("identity_provider"), need("protocol")].map(encodeURIComponent);
    const path = `/OS-FEDERATION/identity_providers/${provider}/protocols/${protocol}/auth`;
    return { auth: { scope: scope() }, federation: { path, source } };
  };
  const grant = (form: Record<string, string>): OidcGrant => ({
    ...(settings.access_token_endpoint
      ? { tokenUrl: need("access_token_endpoint") }
      : { discoveryUrl: need("discovery_endpoint") }),
    client: `${need("client_id")}:${settings.client_secret ?? ""}`,
    form: { ...form, scope: settings.openid_scope ?? settings.scope ?? "openid profile" },
    tokenKey: settings.access_token_type ?? "access_token",
  });

  switch (authTypeOf(settings)) {
    case "password":
      return {
        auth: { identity: identity("password", { user: { ...user(), password: need("password") } }), scope: scope() },
      };
    case "token":
      return { auth: { identity: identity("token", { id: need("token") }), scope: scope() } };
    case "admin_token":
      return { auth: {}, fixed: { token: need("token"), url: settings.compute_endpoint_override ?? need("endpoint") } };
    case "applicationcredential": {
      const name = settings.application_credential_id ? undefined : settings.application_credential_name;
      const which = name ? { name, user: user() } : { id: need("application_credential_id") };
      const secret = need("application_credential_secret");
      // It has its scope already, and Keystone refuses another.
      return { auth: { identity: identity("application_credential", { ...which, secret }) } };
    }
    case "oidcpassword":
      return federated(grant({ grant_type: "password", username: need("username"), password: need("password") }));
    case "oidcclientcredentials":
      return federated(grant({ grant_type: "client_credentials" }));
    case "oidcaccesstoken":
      return federated(need("access_token"));
    default:
      faults.push(`the auth type "${settings.auth_type}" is not supported; use ${TYPES}`);
      return { auth: {} };
  }
}
