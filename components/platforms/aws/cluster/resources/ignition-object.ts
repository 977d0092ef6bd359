import type { dynamic } from "@pulumi/pulumi";
import { unlessMissing } from "../../connection/errors";
import { connect } from "../connect";
import type { Owner } from "../tags";

export interface IgnitionObjectInputs {
  owner: Owner;
  bucket: string;
  key: string;
  content: string;
}

type State = Omit<IgnitionObjectInputs, "content">;

/**
 * An object that whoever runs muster may write and not read. The provider's own would fail on that, since it asks for the
 * object after each write and on each refresh.
 */
export const ignitionObjectProvider: dynamic.ResourceProvider<IgnitionObjectInputs, State> = {
  async create({ content, ...outs }) {
    await write(outs, content);
    return { id: `s3://${outs.bucket}/${outs.key}`, outs };
  },

  async update(_id, _state, { content, ...outs }) {
    await write(outs, content);
    return { outs };
  },

  async read(id, state) {
    const { s3 } = await connect(state!.owner);
    const listed = await unlessMissing(s3.listObjectsV2({ ...inBucket(state!), Prefix: state!.key }));
    return listed?.Contents?.some(({ Key }) => Key === state!.key) ? { id, props: state } : {};
  },

  async delete(_id, state) {
    const { s3 } = await connect(state.owner);
    await unlessMissing(s3.deleteObject({ ...inBucket(state), Key: state.key }));
  },
};

/** Any account can take a bucket's name once it is free, and must then not be sent the cluster's keys. */
function inBucket({ bucket, owner }: State): { Bucket: string; ExpectedBucketOwner: string } {
  return { Bucket: bucket, ExpectedBucketOwner: owner.account };
}

async function write(target: State, Body: string): Promise<void> {
  const { s3 } = await connect(target.owner);
  await s3.putObject({ ...inBucket(target), Key: target.key, Body, ServerSideEncryption: "AES256" });
}
