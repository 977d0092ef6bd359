import { Progress } from "../../progress";

export interface Moment {
  /** Since the fleet's start began. */
  seconds: number;
  subject: string;
  text: string;
}

/** Shows progress, and keeps it for the reports. */
export class Timeline extends Progress {
  readonly moments: Moment[] = [];
  /** When each host that is ready became so. */
  readonly readyAt = new Map<string, number>();
  private readonly latest = new Map<string, string>();
  private readonly began = performance.now();

  get seconds(): number {
    return (performance.now() - this.began) / 1000;
  }

  override update(subject: string, text: string): void {
    this.record(subject, text);
    super.update(subject, text);
  }

  /** Keeps a moment without showing it. */
  record(subject: string, text: string): void {
    if (this.latest.get(subject) !== text) this.moments.push({ seconds: this.seconds, subject, text });
    this.latest.set(subject, text);
  }
}
