export interface Expiring {
  /** In milliseconds since 1970. Absent for what lasts until it is refused. */
  expiresAt?: number;
}

/** Keeps a credential until it expires or is refused. All who ask meanwhile share one login, and a failure is not kept. */
export class Renewable<T extends Expiring> {
  private current?: T;
  private pending?: Promise<T>;

  constructor(private readonly issue: () => Promise<T>) {}

  get(): Promise<T> {
    if (this.current && Date.now() < (this.current.expiresAt ?? Infinity)) return Promise.resolve(this.current);
    return (this.pending ??= this.issue()
      .then((issued) => (this.current = issued))
      .finally(() => (this.pending = undefined)));
  }

  /** Does nothing if a newer one has been issued since, so that many refusals of one credential cost one login. */
  discard(refused: T): void {
    if (this.current === refused) this.current = undefined;
  }
}
