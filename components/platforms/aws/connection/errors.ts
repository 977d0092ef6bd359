import { ExitStatus, messageOf, MusterError } from "../../../../lib/errors";

/** An answer of AWS that is not a success. */
export class AwsError extends MusterError {
  constructor(
    message: string,
    /** Such as `InvalidVpcID.NotFound`. */
    readonly code: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

interface SdkError {
  name?: string;
  Code?: string;
  $metadata?: { httpStatusCode?: number };
}

const LOGIN_REFUSED = /^(AuthFailure|InvalidClientTokenId|SignatureDoesNotMatch|ExpiredToken|InvalidIdentityToken)/;

/** What the SDK threw, as an error for the user. `action` is such as `ec2:DescribeVpcs`. */
export function explain(error: unknown, action: string, region: string): Error {
  if (error instanceof MusterError) return error;
  const { name = "", Code: code = name, $metadata } = Object(error) as SdkError;
  const [status, reason] = [$metadata?.httpStatusCode, messageOf(error)];
  if (name === "AbortError") return error as Error;
  if (LOGIN_REFUSED.test(code))
    return new AwsError(`AWS refused the credentials in ${region}: ${code}: ${reason}`, code, status);
  if (status) return new AwsError(`AWS refused ${action} in ${region}: ${code}: ${reason}`, code, status);
  // The SDK adds its metadata only once it has tried to send the request, which needs credentials.
  if (!$metadata) return new MusterError(`Cannot log in to AWS for ${action}: ${reason}`);
  return new MusterError(`Cannot reach AWS in ${region} for ${action}: ${reason}`, ExitStatus.failed, {
    code: "unreachable",
  });
}

export function hasCode(error: unknown, codes: RegExp): error is AwsError {
  return error instanceof AwsError && codes.test(error.code);
}

/** The answer, or undefined if AWS says that there is no such thing. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasCode(error, /NotFound|^NoSuch/)) return undefined;
    throw error;
  }
}
