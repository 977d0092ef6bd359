export const ExitStatus = { failed: 1, badInput: 2, noRoom: 75 } as const;

/** What went wrong, for code to act on. It must be JSON, since it crosses the engine from a resource to the CLI. */
export interface Failure {
  /** The CLI retries `unreachable` for two minutes and `unrecognized` twice. `noRoom` gives exit status 75. */
  code: string;
  /** The hosts that it is about. */
  hosts?: string[];
}

/** An error that is meant for the user: its message is the whole story, so it is shown without a stack trace. */
export class MusterError extends Error {
  /** Pulumi's mark for "print the message alone", set by hand so that this file need not load the SDK. */
  readonly __pulumiRunError = true;

  constructor(
    message: string,
    readonly exitStatus: number = ExitStatus.failed,
    readonly failure?: Failure,
  ) {
    super(message);
    this.stack = "";
    // The SDK puts "error serializing property" before the message once for each input that waited for the value.
    Object.defineProperty(this, "message", { get: () => message, set: () => undefined });
  }
}

export function badInput(message: string): MusterError {
  return new MusterError(message, ExitStatus.badInput);
}

export function messageOf(error: unknown): string {
  const { message, code } = Object(error) as NodeJS.ErrnoException;
  return message || code || String(error);
}
