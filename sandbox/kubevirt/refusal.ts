/** An answer of virt-api's that is not a success. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }

  get body(): string {
    return JSON.stringify({
      kind: "Status",
      apiVersion: "v1",
      status: "Failure",
      message: this.message,
      code: this.code,
    });
  }
}
