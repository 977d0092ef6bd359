/** Something that carries a spec's ownership marks, found without state. */
export interface Marked {
  /** One line that names it. */
  description: string;
  /** Succeeds when it is gone already. */
  remove(): Promise<void>;
}
