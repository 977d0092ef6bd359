import { MusterError } from "../../../../../lib/errors";
import { allMarked } from "../../connection/pages";
import { hasCode, unlessMissing } from "../../connection/errors";
import { tagsOf, type Tags } from "../../connection/tags";
import { inChunks, owned, type Found, type Search } from "./found";

const BUCKETS_AT_ONCE = 20;

/** The bootstrap stage's bucket, and the image registry's. */
export async function findBuckets(search: Search): Promise<Found[]> {
  const { s3, region } = search.aws;
  const buckets = await allMarked(async (ContinuationToken) => {
    const page = await s3.listBuckets({ BucketRegion: region, MaxBuckets: 1000, ContinuationToken });
    return [page.Buckets, page.ContinuationToken];
  });
  const candidates = await inChunks(buckets, BUCKETS_AT_ONCE, (chunk) =>
    Promise.all(
      chunk.map(async ({ Name: id = "" }) => ({
        id,
        name: id,
        tags: await bucketTags(search, id),
        remove: () => removeBucket(search, id),
      })),
    ),
  );
  return owned(search, "bucket", candidates);
}

async function unlessDenied<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasCode(error, /^AccessDenied/)) return undefined;
    throw error;
  }
}

/** Other people's buckets may have a policy that hides their tags. */
async function bucketTags({ aws }: Search, Bucket: string): Promise<Tags> {
  return tagsOf((await unlessDenied(unlessMissing(aws.s3.getBucketTagging({ Bucket }))))?.TagSet);
}

async function removeBucket({ aws: { s3 } }: Search, Bucket: string): Promise<void> {
  for (;;) {
    const { Versions = [], DeleteMarkers = [] } = await s3.listObjectVersions({ Bucket });
    const Objects = [...Versions, ...DeleteMarkers].map(({ Key, VersionId }) => ({ Key, VersionId }));
    if (Objects.length === 0) break;
    const [failed] = (await s3.deleteObjects({ Bucket, Delete: { Objects, Quiet: true } })).Errors ?? [];
    if (failed) throw new MusterError(`AWS refused to delete ${failed.Key} in the bucket ${Bucket}: ${failed.Message}`);
  }
  await s3.deleteBucket({ Bucket });
}

/** A login that is made for installing need have no right in EFS, which few clusters use. */
export async function findFileSystems(search: Search): Promise<Found[]> {
  const { efs } = search.aws;
  const all = await allMarked(async (Marker) => {
    const page = await unlessDenied(efs.describeFileSystems({ Marker }));
    return [page?.FileSystems, page?.NextMarker];
  });
  const candidates = all
    .filter(({ LifeCycleState }) => !LifeCycleState?.startsWith("delet"))
    .map(({ FileSystemId: id = "", Tags }) => ({ id, tags: tagsOf(Tags), remove: () => removeFileSystem(search, id) }));
  return owned(search, "file system", candidates);
}

/** Its access points go with it, and its mount targets do not. */
async function removeFileSystem({ aws: { efs } }: Search, FileSystemId: string): Promise<void> {
  const { MountTargets = [] } = await efs.describeMountTargets({ FileSystemId });
  for (const { MountTargetId, LifeCycleState } of MountTargets)
    if (LifeCycleState !== "deleting") await unlessMissing(efs.deleteMountTarget({ MountTargetId }));
  await efs.deleteFileSystem({ FileSystemId });
}
