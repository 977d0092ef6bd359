import { randomUUID } from "node:crypto";
import { Refusal, type Answer } from "./http";

export const PRINCIPAL = {
  ARM_SUBSCRIPTION_ID: "00000000-0000-4000-8000-00000000000a",
  ARM_TENANT_ID: "00000000-0000-4000-8000-00000000000b",
  ARM_CLIENT_ID: "00000000-0000-4000-8000-00000000000c",
  ARM_CLIENT_SECRET: "sandbox",
};

/** Where the stand-in plays GitHub's ACTIONS_ID_TOKEN_REQUEST_URL, and the token that a request there needs. */
export const GITHUB = { path: "/github/token", requestToken: "sandbox-job" };
export const STORAGE_AUDIENCE = "https://storage.azure.com";
const EXCHANGE_AUDIENCE = "api://AzureADTokenExchange";

/** A cloud's metadata and its identity provider. */
export class Login {
  /** How long an access token lasts. */
  lifetimeSeconds = 3600;
  /** Whether the principal has Storage Blob Data Contributor, which Owner and Contributor do not include. */
  hasBlobRole = true;
  private readonly issued = new Map<string, { audience: string; end: number }>();

  constructor(
    private readonly isStamp: boolean,
    public provider: "entra" | "adfs",
  ) {}

  /** Undefined for a URL that is not one of these. */
  answer({ origin, pathname, searchParams }: URL, body: string, authorization?: string): Answer | undefined {
    const audience = this.audienceAt(origin);
    const authority = `/${this.provider === "adfs" ? "adfs" : PRINCIPAL.ARM_TENANT_ID}`;
    const tokenPath = `${authority}/oauth2${this.provider === "adfs" ? "" : "/v2.0"}/token`;
    if (pathname === "/metadata/endpoints") {
      if (this.isStamp && !["1.0", "2015-01-01"].includes(searchParams.get("api-version") ?? ""))
        throw new Refusal(400, "InvalidApiVersionParameter", "A stamp serves only the classic metadata.");
      const loginEndpoint = this.provider === "adfs" ? `${origin}/adfs` : `${origin}/`;
      const authentication = { loginEndpoint, audiences: [audience] };
      return { status: 200, body: { authentication, ...(!this.isStamp && { resourceManager: `${origin}/` }) } };
    }
    if (pathname.startsWith(`${authority}/`) && pathname.endsWith("/.well-known/openid-configuration")) {
      const [issuer, token_endpoint] = [origin + authority, origin + tokenPath];
      const unused = { authorization_endpoint: `${issuer}/authorize`, jwks_uri: `${issuer}/keys` };
      return { status: 200, body: { issuer, token_endpoint, ...unused } };
    }
    if (pathname === GITHUB.path) {
      if (authorization !== `Bearer ${GITHUB.requestToken}`) throw new Refusal(401, "Unauthorized", "No such job.");
      return { status: 200, body: { value: this.federatedToken(300, searchParams.get("audience") ?? "") } };
    }
    return pathname === tokenPath ? this.grant(new URLSearchParams(body), audience) : undefined;
  }

  /** A token of GitHub's, which the principal trusts. */
  federatedToken(seconds: number = 300, audience: string = EXCHANGE_AUDIENCE): string {
    return this.issue("https://token.actions.githubusercontent.com", audience, seconds);
  }

  /** Lets every federated token that has been issued expire, as a long wait does. */
  expireFederatedTokens(): void {
    for (const entry of this.issued.values()) if (entry.audience === EXCHANGE_AUDIENCE) entry.end = 0;
  }

  /** `origin` is Resource Manager's. */
  authorize(header: string | undefined, origin: string): void {
    if (!this.accepts(header, this.audienceAt(origin)))
      throw new Refusal(401, "InvalidAuthenticationToken", "The access token is missing or has expired.");
  }

  accepts(header: string | undefined, audience: string): boolean {
    const entry = this.issued.get(header?.replace(/^Bearer /, "") ?? "");
    return entry?.audience === audience && Date.now() < entry.end;
  }

  /** A stamp's audience is not its Resource Manager's URL. */
  private audienceAt(origin: string): string {
    return this.isStamp ? `https://management.${this.provider}.sandbox.invalid/stamp` : `${origin}/`;
  }

  /** An unsigned JWT, with the claims that Azurite reads. */
  private issue(iss: string, audience: string, seconds: number): string {
    const iat = Math.floor(Date.now() / 1000);
    const { ARM_CLIENT_ID: oid, ARM_TENANT_ID: tid } = PRINCIPAL;
    const claims = { iss, aud: audience, iat, nbf: iat, exp: iat + seconds, oid, tid, jti: randomUUID() };
    const parts = [{ alg: "none", typ: "JWT" }, claims].map((it) =>
      Buffer.from(JSON.stringify(it)).toString("base64url"),
    );
    const token = `${parts.join(".")}.`;
    this.issued.set(token, { audience, end: Date.now() + seconds * 1000 });
    return token;
  }

  /** The secret also passes as a federated token. */
  private grant(form: URLSearchParams, ownAudience: string): Answer {
    const refuse = (error: string, error_description: string): Answer => ({
      status: 400,
      body: { error, error_description },
    });
    const assertion = form.get("client_assertion") ?? undefined;
    const isProven =
      (form.get("client_secret") ?? assertion) === PRINCIPAL.ARM_CLIENT_SECRET ||
      this.accepts(assertion, EXCHANGE_AUDIENCE);
    if (form.get("client_id") !== PRINCIPAL.ARM_CLIENT_ID || !isProven)
      return refuse("invalid_client", "The client, its secret or its federated token is wrong, or has expired.");
    const scopes = form.get("scope")?.split(" ") ?? [];
    // A stamp's storage takes no tokens.
    const audiences = this.isStamp ? [ownAudience] : [ownAudience, STORAGE_AUDIENCE];
    const audience = audiences.find((it) => scopes.includes(`${it.replace(/\/$/, "")}/.default`));
    if (!audience) return refuse("invalid_resource", "The scope is not this cloud's audience.");
    const token = this.issue(`https://sts.windows.net/${PRINCIPAL.ARM_TENANT_ID}/`, audience, this.lifetimeSeconds);
    return { status: 200, body: { token_type: "Bearer", access_token: token, expires_in: this.lifetimeSeconds } };
  }
}
