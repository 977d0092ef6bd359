import { randomBytes } from "node:crypto";
import { Refusal, type Answer } from "./http";

export const PRINCIPAL = {
  ARM_SUBSCRIPTION_ID: "00000000-0000-4000-8000-00000000000a",
  ARM_TENANT_ID: "00000000-0000-4000-8000-00000000000b",
  ARM_CLIENT_ID: "00000000-0000-4000-8000-00000000000c",
  ARM_CLIENT_SECRET: "sandbox",
};

/** A cloud's metadata and its identity provider. */
export class Login {
  private readonly token = randomBytes(24).toString("hex");

  constructor(
    private readonly isStamp: boolean,
    public provider: "entra" | "adfs",
  ) {}

  /** Undefined for a URL that is not one of these. */
  answer({ origin, pathname, searchParams }: URL, body: string): Answer | undefined {
    // A stamp's audience is not its Resource Manager's URL.
    const audience = this.isStamp ? `https://management.${this.provider}.sandbox.invalid/stamp` : `${origin}/`;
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
    return pathname === tokenPath ? this.grant(new URLSearchParams(body), audience) : undefined;
  }

  authorize(header: string | undefined): void {
    if (header !== `Bearer ${this.token}`) throw new Refusal(401, "InvalidAuthenticationToken", "Log in first.");
  }

  /** The secret also passes as a federated token. */
  private grant(form: URLSearchParams, audience: string): Answer {
    const refuse = (error: string, error_description: string): Answer => ({
      status: 400,
      body: { error, error_description },
    });
    const proof = form.get("client_secret") ?? form.get("client_assertion");
    if (form.get("client_id") !== PRINCIPAL.ARM_CLIENT_ID || proof !== PRINCIPAL.ARM_CLIENT_SECRET)
      return refuse("invalid_client", "The client or its secret is wrong.");
    if (
      !form
        .get("scope")
        ?.split(" ")
        .includes(`${audience.replace(/\/$/, "")}/.default`)
    )
      return refuse("invalid_resource", "The scope is not this cloud's audience.");
    return { status: 200, body: { token_type: "Bearer", access_token: this.token, expires_in: 3600 } };
  }
}
