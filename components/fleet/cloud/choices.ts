import type { dynamic } from "@pulumi/pulumi";
import { badInput, ExitStatus, messageOf, MusterError } from "../../../lib/errors";
import { logFailure } from "../../../lib/failure-log";
import { quote } from "../../../lib/faults";
import type { Data } from "../../../lib/merge";
import { digest } from "../../../lib/names";
import { outputsOf, type StoredState } from "../../../lib/stored-state";
import { host } from "../../pulumi/host";
import { isReviewed, reportIfUnreachable } from "../../pulumi/reviewed";
import { hasUnknowns, storable, UNKNOWN } from "../../pulumi/stored";
import type { Image, MachineRequest, Place, Size } from "./adapter";
import type { Cloud } from "./cloud";
import { connect, describePlace, type Connection } from "./connection";
import { chooseSize } from "./sizes";
import { NEVER, timeTag } from "./tags";

export interface Choice {
  image: Image;
  size: Size;
}

export interface Wanted {
  place: Place;
  /** The fleet's own section. */
  section: Data;
  /** Each request once, with the first machine that has it. */
  requests: { machine: string; request: MachineRequest }[];
  /** A digest of what the hosts are made from. */
  hosts: string;
  ttlSeconds?: number;
}

export interface ChoicesInputs {
  wanted: Wanted;
  /** `check` adds it, which is how a preview knows it too. */
  chosen?: Chosen;
}

export interface Chosen {
  /** By `requestKey`. */
  machines: Record<string, Choice>;
  network: Data;
  /** The value of the tag. */
  expires: string;
}

export function requestKey(request: MachineRequest): string {
  return digest(request, 16);
}

export function chosenIn(cloud: Cloud, state: StoredState): Chosen | undefined {
  return outputsOf<ChoicesInputs>(state, `${cloud.typePrefix}FleetChoices`)?.chosen;
}

/** Keeps what depends on the day: the images, sizes and network that were looked up, and the expiry. It creates nothing. */
export function choicesProvider(cloud: Cloud): dynamic.ResourceProvider<ChoicesInputs, ChoicesInputs> {
  return {
    async check(earlier: Partial<ChoicesInputs>, inputs) {
      const [{ wanted }, { env }] = [inputs, host()];
      if (hasUnknowns(wanted)) return { inputs: { ...inputs, chosen: UNKNOWN as unknown as Chosen } };
      try {
        const connection = connect(cloud, wanted.place, env);
        if (isReviewed()) await reportIfUnreachable(() => connection.account());
        const [machines, network] = await Promise.all([
          chooseAll(connection, wanted, earlier.chosen?.machines ?? {}),
          findNetwork(connection, wanted, earlier),
        ]);
        return {
          inputs: storable({
            ...inputs,
            chosen: { machines, network, expires: expiryFor(wanted, earlier, Date.now()) },
          }),
        };
      } catch (error) {
        // A thrown error would reach the user without its resource, and wrapped in the engine's words.
        logFailure(env, `${cloud.typePrefix}FleetChoices`, error);
        return { failures: [{ property: "", reason: messageOf(error) }] };
      }
    },
    diff: (_id, state, { wanted, chosen }) =>
      Promise.resolve({ changes: digest([state.wanted, state.chosen], 32) !== digest([wanted, chosen], 32) }),
    create: (inputs) => Promise.resolve({ id: "choices", outs: inputs }),
    update: (_id, _state, inputs) => Promise.resolve({ outs: inputs }),
  };
}

/**
 * The time stays, so that a rerun changes nothing. It starts anew for another ttl and once it has passed. So it does for
 * an edit in its second half, whose new VMs would have little of it left.
 */
export function expiryFor(wanted: Wanted, earlier: Partial<ChoicesInputs>, now: number): string {
  if (wanted.ttlSeconds === undefined) return NEVER;
  const [ttl, stored] = [wanted.ttlSeconds * 1000, earlier.chosen?.expires ?? ""];
  const needed = earlier.wanted?.hosts === wanted.hosts ? 0 : ttl / 2;
  const holds = earlier.wanted?.ttlSeconds === wanted.ttlSeconds && Date.parse(stored) - now > needed;
  return holds ? stored : timeTag(now + ttl);
}

async function findNetwork(
  { client }: Connection,
  { section }: Wanted,
  earlier: Partial<ChoicesInputs>,
): Promise<Data> {
  const known = earlier.chosen?.network;
  if (known && digest(earlier.wanted?.section ?? {}, 32) === digest(section, 32)) return known;
  return (await client.findNetwork?.(section, known)) ?? {};
}

/** A request that was answered before is not asked again, so a newer image replaces no VM. */
async function chooseAll(
  connection: Connection,
  { requests }: Wanted,
  earlier: Record<string, Choice>,
): Promise<Record<string, Choice>> {
  const answers = await Promise.all(
    requests.map(async ({ request }) => earlier[requestKey(request)] ?? choose(connection, request)),
  );
  const where = describePlace(connection.cloud, connection.place);
  const faults = answers.flatMap((answer, i) =>
    typeof answer === "string" ? `The machine ${requests[i]!.machine} cannot be made ${where}: ${answer}` : [],
  );
  if (faults.length > 0) throw badInput(faults.join("\n"));
  return Object.fromEntries(requests.map(({ request }, i) => [requestKey(request), answers[i] as Choice]));
}

/** The choice, or what is wrong with the request. */
async function choose({ cloud, client }: Connection, request: MachineRequest): Promise<Choice | string> {
  try {
    const image = await client.findImage(request);
    if (!image) return `there is no image ${quote(request.image)}; check it, or name another with image`;
    const size = chooseSize(cloud, request, await client.sizes(request, image));
    return typeof size === "string" ? size : { image, size };
  } catch (error) {
    if (error instanceof MusterError && error.exitStatus === ExitStatus.badInput) return error.message;
    throw error;
  }
}
