export interface StateOptions {
  state?: string;
  stack?: string;
}

export interface FileOptions {
  out: string;
  inventory?: string;
}

export interface WaitOptions {
  wait?: string;
  timeout?: string;
  via?: string;
}

/** What the command line changes in a spec. */
export interface SpecOptions {
  set?: string[];
  name?: string;
  platform?: string;
}

export type UpOptions = SpecOptions & StateOptions & FileOptions & WaitOptions & { junit?: string };

export type RunOptions = UpOptions & { keepOnFailure?: string };

/** What says which fleet a verb without a spec means. */
export interface FleetOptions extends StateOptions {
  fleet?: string;
  namespace?: string;
  platform?: string;
}

export interface FormatOptions {
  format: "text" | "json";
}

export const DEFAULT_STATE = ".muster";
