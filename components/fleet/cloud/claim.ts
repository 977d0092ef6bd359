import { randomBytes } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../lib/errors";
import { removeAll } from "../../../lib/marked";
import { digest } from "../../../lib/names";
import { outputsOf, type StoredState } from "../../../lib/stored-state";
import { host } from "../../pulumi/host";
import { hasUnknowns, storable } from "../../pulumi/stored";
import { isSurveyed } from "../../pulumi/surveyed";
import { LATEST_BOOT_DATA, type BootDataVersion } from "../boot/version";
import type { Account, Place } from "./adapter";
import type { Cloud } from "./cloud";
import { connect, describePlace, type Connection, type FleetName } from "./connection";
import { TAG, timeTag } from "./tags";
import { asMarked, fleetId, isProtected } from "./things";

/** Who made a fleet, and when. It stays as it was, so that a later job on the same state changes nothing. */
export interface Marks {
  holder: string;
  origin: string;
  created: string;
  ciJob?: string;
  /** The link to the CI job. */
  job?: string;
}

export interface ClaimInputs {
  place: Place;
  fleet: string;
  /** A program gives what its environment says. `check` completes it, which is how a preview knows it too. */
  marks: Partial<Marks>;
}

export interface ClaimState extends ClaimInputs {
  marks: Marks;
  account: Account;
  /** What every key of the fleet is derived from. */
  keySeed: string;
  bootDataVersion: BootDataVersion;
}

export function claimIn(cloud: Cloud, state: StoredState): ClaimState | undefined {
  return outputsOf<ClaimState>(state, `${cloud.typePrefix}FleetClaim`);
}

/** Throws if a stack is to go on in another place, where its VMs would seem to be gone. */
export function requireSamePlace(cloud: Cloud, recorded: Place, wanted: Place): void {
  if (digest(recorded, 32) === digest(wanted, 32)) return;
  const key = Object.keys({ ...recorded, ...wanted }).find((name) => recorded[name] !== wanted[name])!;
  const [was, is] = [recorded, wanted].map((place) => place[key] ?? "none");
  throw new MusterError(
    `This stack's fleet on ${cloud.title} has the ${key === "namespace" ? cloud.namespaceKey : key} ${was}, and the spec or the environment now gives ${is}. Nothing was changed.\n` +
      "Change it back, use another stack, or remove the fleet first.",
  );
}

/** The first resource of a fleet, and the last to go. It is created only if the name is free, and keeps the keys' seed. */
export function claimProvider(cloud: Cloud): dynamic.ResourceProvider<ClaimInputs, ClaimState> {
  const open = ({ place }: ClaimInputs): Connection => connect(cloud, place, host().env);
  const checkAccount = async (state: ClaimState): Promise<void> =>
    isSurveyed() ? undefined : open(state).requireAccount(state.account);
  return {
    check(earlier: Partial<ClaimInputs>, inputs) {
      try {
        if (earlier.place && !hasUnknowns(inputs.place)) requireSamePlace(cloud, earlier.place, inputs.place);
      } catch (error) {
        return Promise.resolve({ failures: [{ property: "", reason: messageOf(error) }] });
      }
      const fresh = { ...inputs.marks, holder: randomBytes(6).toString("hex"), created: timeTag(Date.now()) };
      return Promise.resolve({ inputs: { ...inputs, marks: earlier.marks?.holder ? earlier.marks : fresh } });
    },

    async diff(_id, state, inputs) {
      await checkAccount(state);
      return { changes: state.fleet !== inputs.fleet };
    },

    async create(inputs) {
      const connection = open(inputs);
      const account = await connection.account();
      await takeName(connection, inputs.fleet, inputs.marks as Marks);
      const chosen = { account, keySeed: randomBytes(32).toString("base64"), bootDataVersion: LATEST_BOOT_DATA };
      return { id: "claim", outs: storable({ ...inputs, ...chosen }) as ClaimState };
    },

    async update(_id, state, { fleet }) {
      await takeName(open(state), fleet, state.marks);
      return { outs: { ...state, fleet } };
    },

    async read(id, state) {
      await checkAccount(state!);
      return { id, props: state };
    },

    async delete(_id, state) {
      if (isSurveyed()) return;
      const { print } = host();
      await checkAccount(state);
      for (const thing of await open(state).things({ [TAG.holder]: state.marks.holder }))
        print(`The ${asMarked(thing, state.place).description} was left in place. muster sweep can remove it.`);
    },
  };
}

/** Refuses a name that someone else is using. What this job and stack made before their state was lost is removed. */
async function takeName(connection: Connection, fleet: string, { holder, origin, ciJob }: Marks): Promise<void> {
  const { cloud, place } = connection;
  const name: FleetName = { fleet, ciJob };
  const others = (await connection.thingsNamed(name)).filter(({ tags }) => tags[TAG.holder] !== holder);
  const foreign = others.find((thing) => thing.tags[TAG.origin] !== origin || isProtected(thing));
  if (foreign) {
    const which = `--fleet ${fleet}/${fleetId(foreign.tags[TAG.holder]!)} --platform ${cloud.name} --namespace ${place.namespace}`;
    const fix = isProtected(foreign)
      ? "It has protect: true, so bring back its state, or take that line out and run muster sweep --yes with the spec."
      : `If that fleet is abandoned, remove it with: muster down ${which}`;
    throw new MusterError(
      `The fleet "${fleet}" ${describePlace(cloud, place)} belongs to another job, stack or state (it has the ${asMarked(foreign, place).description}), and was not touched.\n` +
        `Choose another name, as with --name. ${fix}`,
    );
  }
  // Their keys went with the state, so nobody can log in to them.
  await removeAll(others.map((thing) => asMarked(thing, place)));
}
