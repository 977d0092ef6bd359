import type { dynamic } from "@pulumi/pulumi";
import { host } from "../../../../pulumi/host";
import { isSurveyed } from "../../../../pulumi/surveyed";
import { connect } from "../connect";
import { findRival, removeRunningCluster, rivalError } from "../custody/search";
import type { Owner } from "../tags";

type Inputs = { owner: Owner };

/**
 * Deleting this removes what the running cluster has made, which would keep the VPC from going. It is the first stage's
 * last resource, so that happens after the control plane has gone, and before anything else of that stage does.
 */
export const teardownProvider: dynamic.ResourceProvider<Inputs, Inputs> = {
  create: (outs) => Promise.resolve({ id: outs.owner.holder, outs }),

  // A replacement would delete the workers.
  diff: () => Promise.resolve({ changes: false }),

  async delete(_id, { owner }) {
    const search = { ...owner, aws: await connect(owner), signal: host().signal };
    const rival = await findRival(search, owner.holder);
    // The roles go by their names, which are now the other stack's. The CLI has taken them out of the state.
    if (rival && !isSurveyed()) throw rivalError(rival, owner.infraId);
    if (!rival) await removeRunningCluster(search);
  },
};
