import type { dynamic } from "@pulumi/pulumi";
import { connect } from "../connect";
import { findRival } from "../custody/search";
import { share, sharedTagOf, type Borrowed } from "../custody/shared";
import type { Owner } from "../tags";

export interface SharedTagsInputs {
  owner: Owner;
  borrowed: Borrowed[];
}

/** Marks the user's things as shared with the cluster. The provider can add one tag only to what is in EC2. */
export const sharedTagsProvider: dynamic.ResourceProvider<SharedTagsInputs, SharedTagsInputs> = {
  async create(inputs) {
    await retag(inputs.owner, [], inputs.borrowed);
    return { id: inputs.owner.holder, outs: inputs };
  },

  async update(_id, state, inputs) {
    await retag(inputs.owner, state.borrowed, inputs.borrowed);
    return { outs: inputs };
  },

  delete: (_id, { owner, borrowed }) => retag(owner, borrowed, []),
};

async function retag(owner: Owner, before: Borrowed[], after: Borrowed[]): Promise<void> {
  const search = { ...owner, aws: await connect(owner) };
  const dropped = before.filter(({ kind, id }) => !after.some((it) => it.kind === kind && it.id === id));
  // A cluster that another state has made again needs the same tags.
  if (dropped.length > 0 && !(await findRival(search, owner.holder)))
    for (const borrowed of dropped) await sharedTagOf(search, borrowed).remove();
  for (const borrowed of after) await share(search, borrowed);
}
