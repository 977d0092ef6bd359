import { quote, type Fault } from "../../lib/faults";
import { valueAt, type Data } from "../../lib/merge";
import type { Parameter } from "../document";
import { leavesOf, startsWith } from "../paths";

const HIDDEN = "[secret]";

/** By the name of a variable or a key. */
export function looksSecret(name: string): boolean {
  return /passw|passphrase|token|secret|credential|(^|[^a-z])(pass|pwd|pin)$|(_|private|api|access)key$/i.test(name);
}

/** Takes the secret parameters out of a fault's message, and with them any advice that was made from them. */
export function redactFault({ path, message }: Fault, parameters: Parameter[], data: Data): string {
  const secrets = parameters.filter(({ isSecret }) => isSecret);
  const isRelated = ({ path: own }: Parameter): boolean => startsWith(path, own) || startsWith(own, path);
  const textsOf = (some: Parameter[]): string[] =>
    some
      .flatMap(({ value }) => leavesOf(value))
      .filter(({ value }) => value != null)
      .map(({ value }) => String(value));
  const related = secrets.filter(isRelated);
  const forms = [
    // A long value is quoted in part, so the whole quotation is looked for.
    ...(related.length > 0 ? [quote(valueAt(data, path))] : []),
    ...textsOf(secrets).map(quote),
    ...textsOf(related),
  ];
  const result = forms.filter(Boolean).reduce((text, form) => text.replace(asWord(form), HIDDEN), message);
  return result === message ? message : result.replace(/; (write|did you mean) .*/s, "");
}

function asWord(text: string): RegExp {
  return new RegExp(`(?<![\\w[])${text.replace(/[^\w]/g, "\\$&")}(?!\\w)`, "g");
}
