import { MusterError } from "../../lib/errors";
import { faultsError } from "../../lib/faults";
import { isRecord, valueAt } from "../../lib/merge";
import { digest } from "../../lib/names";
import { isNear } from "../../lib/schema";
import type { Parameter, SpecDocument } from "../document";
import { loadSpec } from "../load";
import { LAYOUT_KEYS } from "../paths";
import type { LoadOptions } from "../spec";
import { withValue } from "./change";

const USUAL_KEYS = ["cloud_image", "mode", "vm_memory", "vm_cpu_cores", "vm_cpu_sockets", "vm_cpu_threads"];
/** No key takes this. */
const NONSENSE = [[{ "": [] }]];

/**
 * A Kubespray or Molecule file may have any key, so a misspelt one would change nothing and say nothing. A key counts as
 * read if nonsense in it is refused, or gives another fleet. `document` has loaded already.
 */
export function refuseUnread(document: SpecDocument, options: LoadOptions): void {
  const { data, parameters = [] } = document;
  if ("kind" in data || options.identityOnly) return;
  const render = (changed: SpecDocument["data"]): string =>
    digest(loadSpec({ ...document, data: changed }, options).render(), 64);
  const isRead = ({ path }: Parameter): boolean => {
    try {
      return render(withValue(data, path.slice(0, depthOf(path)), NONSENSE, () => undefined)) !== render(data);
    } catch (error) {
      if (error instanceof MusterError) return true;
      throw error;
    }
  };
  const unread = parameters.filter((it) => !it.isAmbient && it.source !== "--name" && it.value !== null && !isRead(it));
  const faults = unread.map(({ path: whole }) => {
    const path = whole.slice(0, depthOf(whole));
    const [key, holder] = [String(path.at(-1)), valueAt(data, path.slice(0, -1))];
    const meant = [...USUAL_KEYS, ...Object.keys(isRecord(holder) ? holder : {})].find(
      (known) => known !== key && isNear(key, known),
    );
    const fix = meant ? `did you mean ${meant}?` : "give a variable of Ansible's to ansible-playbook with -e";
    return { path, message: `changes nothing, as muster does not read it here; ${fix}` };
  });
  if (faults.length > 0) throw faultsError(faults, () => unread[0]!.source);
}

/** How much of a path names a key of the file, of one of its VMs, or of its driver's options. */
function depthOf([first]: Parameter["path"]): number {
  return LAYOUT_KEYS.includes(first) || first === "driver" ? 3 : 1;
}
