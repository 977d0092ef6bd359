/** During a preview, a value that is not known yet arrives as this text. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export function hasUnknowns(value: unknown): boolean {
  return JSON.stringify(value).includes(UNKNOWN);
}

/** The engine cannot store `undefined`. */
export function storable<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
