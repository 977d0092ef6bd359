import { randomUUID } from "node:crypto";
import { KubeClient } from "../../../lib/kube/client";
import { collectionPath } from "../../../lib/kube/objects";
import { digest } from "../../../lib/names";
import type { FlavorHistory, LiveFlavor } from "./flavor-changes";
import type { JournalPlace } from "./schema";

type Created = FlavorHistory["created"];

/** The length of a UUID without its last group. */
const RANDOM_LENGTH = 24;

/**
 * Tells which flavors a stack created when a kill kept them out of its state. A flavor has no field for a mark that
 * users would not see, so an id that muster picks ends in a digest of the holder. An id that the list sets is written
 * to a ConfigMap, the journal, before the flavor is created.
 */
export class FlavorMarks {
  private noted: Created = [];
  private readonly journal?: { client: KubeClient; collection: string; name: string };

  constructor(
    private readonly holder: string,
    site: string,
    place?: JournalPlace,
  ) {
    this.journal = place && {
      client: KubeClient.connect(place.connection),
      collection: collectionPath("v1", "configmaps", place.namespace),
      name: `muster-flavors-${digest([holder, site])}`,
    };
  }

  /** Those of the flavors that this holder created. */
  async findCreated(live: LiveFlavor[]): Promise<Created> {
    const { journal } = this;
    const stored = await journal?.client.get<{ data?: { created?: string } }>(`${journal.collection}/${journal.name}`);
    this.noted = JSON.parse(stored?.data?.created ?? "[]") as Created;
    return live
      .map(({ id, name }) => ({ id, name }))
      .filter(
        ({ id, name }) => id === this.sign(id, name) || this.noted.some((it) => it.id === id && it.name === name),
      );
  }

  /** The id for a flavor that is about to be created, by which `findCreated` will know it. */
  async claimId({ id, name }: { id?: string; name: string }): Promise<string> {
    if (id === undefined) return this.sign(randomUUID(), name);
    await this.write([...this.noted, { id, name }]);
    return id;
  }

  /** Drops from the journal what is not in `created`. An empty journal is deleted. */
  async keepOnly(created: Created): Promise<void> {
    const kept = this.noted.filter(({ id, name }) => created.some((it) => it.id === id && it.name === name));
    if (kept.length < this.noted.length) await this.write(kept);
  }

  dropJournal(): Promise<void> {
    return this.write([]);
  }

  private sign(id: string, name: string): string {
    const random = id.slice(0, RANDOM_LENGTH);
    return random + digest([this.holder, random, name], 12);
  }

  private async write(created: Created): Promise<void> {
    this.noted = created;
    if (!this.journal) return;
    const { client, collection, name } = this.journal;
    const path = `${collection}/${name}`;
    if (created.length === 0) return void (await client.request("DELETE", path, { tolerate: [404] }));
    const body = { metadata: { name }, data: { created: JSON.stringify(created) } };
    if (!(await client.request("POST", collection, { body, tolerate: [409] }))) {
      await client.request("PATCH", path, { body });
    }
  }
}
