import { valueAt, type Data } from "../lib/merge";
import { faultsError, type Fault, type Path } from "../lib/faults";
import { isVaultTag, tagProblem } from "../lib/yaml";
import type { SpecDocument } from "./document";

/** Refuses the tags on values that muster reads, which would otherwise be taken as if they had none. */
export function refuseTags({ tags = [], locate }: SpecDocument, isRead: (path: Path) => boolean = () => true): void {
  const faults = tags.filter(({ path }) => isRead(path)).map(({ path, tag }) => ({ path, message: tagProblem(tag) }));
  if (faults.length > 0) throw faultsError(faults, locate);
}

/** Gives each `!vault` value in a fleet's `vars` the form that it has in Ansible's JSON, and refuses any other tag. */
export function resolveTags(document: SpecDocument): SpecDocument {
  const { tags = [], locate } = document;
  const vaults = tags.filter(({ path, tag }) => document.data.kind === "fleet" && isVaultTag(tag) && isVariable(path));
  refuseTags({ ...document, tags: tags.filter((tagged) => !vaults.includes(tagged)) });
  if (vaults.length === 0) return document;

  const data = structuredClone(document.data);
  const faults: Fault[] = [];
  for (const { path } of vaults) {
    const text = valueAt(document.data, path);
    if (typeof text === "string" && /^\$ANSIBLE_VAULT;.*\n/.test(text)) {
      (valueAt(data, path.slice(0, -1)) as Data)[path.at(-1)!] = { __ansible_vault: text };
    } else {
      faults.push({ path, message: 'is not a vault\'s text; paste what "ansible-vault encrypt_string" prints' });
    }
  }
  if (faults.length > 0) throw faultsError(faults, locate);
  return { ...document, data, tags: [] };
}

function isVariable(path: Path): boolean {
  const [key, name] = path[0] === "defaults" ? path.slice(1) : path[0] === "machines" ? path.slice(2) : [];
  return key === "vars" && name !== undefined;
}
