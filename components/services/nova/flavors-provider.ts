import { randomUUID } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../lib/errors";
import { logLeftBehind } from "../../../lib/failure-log";
import { CloudUnavailable } from "../../../lib/openstack/client";
import { loadCloud } from "../../../lib/openstack/clouds";
import { progressLine } from "../../../lib/progress-line";
import { hasUnknowns, storable } from "../../pulumi/stored";
import { digest } from "../../../lib/names";
import { ComputeClient } from "./compute-client";
import { FlavorApi } from "./flavor-api";
import { flavorChanges, wasCreated, type FlavorChange, type FlavorHistory, type LiveFlavor } from "./flavor-changes";
import { FlavorMarks } from "./flavor-marks";
import type { Flavor, FlavorListSettings } from "./schema";

export interface FlavorsInputs extends Omit<FlavorListSettings, "timeout" | "flavors"> {
  flavors: Flavor[];
  timeoutSeconds: number;
  /** See `holderId`. The first one stays in the state. 0.1.0 recorded none. */
  holder?: string;
}

export interface FlavorsState extends FlavorsInputs, FlavorHistory {
  /** Keystone's URL and the region. What was created in one cloud must not be deleted in another. */
  site: string;
  /** Each flavor's id, in the order of the list. */
  ids: string[];
}

const NO_HISTORY: FlavorHistory = { flavors: [], created: [] };
/** A preview or a destroy should not take the whole timeout to find that Nova is gone. */
const SHORT_TIMEOUT_SECONDS = { diff: 3, delete: 30 };
const DONE = { create: "was created", update: "was updated", replace: "was replaced", delete: "was deleted" };

/** One resource for the whole list, so that all of it is checked against Nova before any flavor is deleted. */
export const flavorsProvider: dynamic.ResourceProvider<FlavorsInputs, FlavorsState> = {
  async diff(_id, state, inputs) {
    // What cannot be confirmed counts as changed: the update then says what is wrong.
    return { changes: hasUnknowns(inputs) || !(await isCurrent(state, inputs).catch(() => false)) };
  },

  create: async (inputs) => ({ id: "flavors", outs: await reconcile(inputs) }),

  update: async (_id, state, inputs) => ({ outs: await reconcile(inputs, state) }),

  async delete(_id, state) {
    const history = structuredClone(state);
    try {
      await removeCreated(state, history);
    } catch (error) {
      // A broken Nova must not block the destroy. A list that only adopted flavors needs no credentials.
      const isTolerable = error instanceof (state.created.length > 0 ? CloudUnavailable : MusterError);
      if (!isTolerable) throw error;
      say("flavors", `are left in Nova's database. ${messageOf(error)}`);
      for (const { name } of history.created)
        logLeftBehind(`the flavor ${name}: Nova did not answer. If it comes back, use openstack flavor delete`);
    }
  },
};

function say(subject: string, text: string, isPlanned?: boolean): void {
  console.log(progressLine(subject.replace(/[^\w.-]+/g, "_"), text, isPlanned));
}

/** `isRecorded` tells whether the state is of the same cloud and region. */
function connect(
  inputs: FlavorsInputs,
  timeoutSeconds: number,
  state?: FlavorsState,
): { api: FlavorApi; site: string; isRecorded: boolean } {
  const cloud = loadCloud(inputs.cloud, process.env);
  const client = new ComputeClient(cloud, { timeoutSeconds, onRetry: (why) => say("flavors", `waiting: ${why}`) });
  const site = [cloud.authUrl, cloud.region].filter(Boolean).join(" ");
  // 0.1.0 recorded no holder, and no region that came from a list of regions or from a variable beside clouds.yaml.
  const isRecorded = state?.site === site || (state?.site === cloud.authUrl && state.holder === undefined);
  return { api: new FlavorApi(client), site, isRecorded };
}

/** For a state with no holder, derives the same one on every run, so that a rerun recognises a killed run's work. */
function holderOf(state: FlavorsState): string {
  return state.holder ?? digest([state.site, state.ids], 16);
}

/** Nova's flavors. Adds to `history` those that a killed run created. */
async function listFlavors(api: FlavorApi, marks: FlavorMarks, history: FlavorHistory): Promise<LiveFlavor[]> {
  const live = await api.list();
  const unrecorded = live.filter((flavor) => !wasCreated(flavor, history));
  history.created = [...history.created, ...(await marks.findCreated(unrecorded))];
  return live;
}

/** Leaves in `history.created` the flavors that may still be there. */
async function removeCreated(state: FlavorsState, history: FlavorHistory): Promise<void> {
  const { api, site, isRecorded } = connect(state, Math.min(state.timeoutSeconds, SHORT_TIMEOUT_SECONDS.delete), state);
  if (!isRecorded && state.created.length > 0) {
    throw new MusterError(`The flavors were created in ${state.site}, and the credentials are for ${site}.`);
  }
  const marks = new FlavorMarks(holderOf(state), site, state.journal);
  try {
    const live = await listFlavors(api, marks, history);
    history.created = live.filter((flavor) => wasCreated(flavor, history));
    for (const change of flavorChanges([], live, history)) await apply(api, marks, change, history);
  } catch (error) {
    // The delete counts as done without Nova, so no later one would remove the journal.
    if (error instanceof CloudUnavailable) await marks.dropJournal();
    throw error;
  }
  await marks.dropJournal();
}

function nameOf(change: FlavorChange): string {
  return ("live" in change ? change.live : change.target).name;
}

function reasonsOf(change: FlavorChange): string {
  return "reasons" in change ? `: ${change.reasons.join(", ")}` : "";
}

async function isCurrent(state: FlavorsState, inputs: FlavorsInputs): Promise<boolean> {
  const { api, site, isRecorded } = connect(inputs, SHORT_TIMEOUT_SECONDS.diff, state);
  const history = structuredClone(isRecorded ? state : NO_HISTORY);
  const live = await listFlavors(api, new FlavorMarks(holderOf(state), site, inputs.journal), history);
  const changes = flavorChanges(inputs.flavors, live, history);
  for (const change of changes) {
    if (change.action !== "keep") say(nameOf(change), `to ${change.action}${reasonsOf(change)}`, true);
  }
  const ids = changes.map((change) => (change.action === "keep" ? change.live.id : null));
  const summary = (it: FlavorsInputs, ...found: unknown[]): string => digest([it.cloud, it.flavors, found], 64);
  return isRecorded && summary(state, state.ids) === summary(inputs, ids);
}

async function reconcile(inputs: FlavorsInputs, earlier?: FlavorsState): Promise<FlavorsState> {
  const { api, site, isRecorded } = connect(inputs, inputs.timeoutSeconds, earlier);
  const history = structuredClone(earlier && isRecorded ? earlier : NO_HISTORY);
  const { flavors } = history;
  const holder = earlier ? holderOf(earlier) : (inputs.holder ?? randomUUID());
  const marks = new FlavorMarks(holder, site, inputs.journal);
  const ids: string[] = [];
  const state = (): FlavorsState => storable({ ...inputs, holder, site, ids, created: history.created });
  try {
    const live = await listFlavors(api, marks, history);
    for (const change of flavorChanges(inputs.flavors, live, history)) {
      const flavor = await apply(api, marks, change, history);
      if (flavor) ids.push(flavor.id);
    }
    await marks.keepOnly(history.created);
    return state();
  } catch (error) {
    if (history.created.length === 0) throw error;
    // With these fields the engine stores which flavors were created so far.
    const message = messageOf(error);
    const properties = { ...state(), flavors };
    throw Object.assign(new MusterError(message), { id: "flavors", properties, reasons: [message] });
  }
}

/** Returns the flavor that the change leaves, and keeps `history.created` true at every step. */
async function apply(
  api: FlavorApi,
  marks: FlavorMarks,
  change: FlavorChange,
  history: FlavorHistory,
): Promise<LiveFlavor | undefined> {
  if (change.action === "keep") return change.live;
  let flavor = change.action === "create" ? undefined : change.live;
  const isOwn = !flavor || wasCreated(flavor, history);
  const staysPrivate = change.action === "replace" && !change.live.isPublic && !change.target.isPublic;
  const projects = staysPrivate ? await api.projectsOf(change.live) : [];
  if (change.action === "delete" || change.action === "replace") {
    await api.remove(change.live);
    history.created = history.created.filter(({ name }) => name !== change.live.name);
    flavor = undefined;
  }
  if (change.action !== "delete") {
    if (!flavor) {
      flavor = await api.create(isOwn ? { ...change.target, id: await marks.claimId(change.target) } : change.target);
      if (isOwn) history.created.push({ name: flavor.name, id: flavor.id });
    }
    for (const project of projects) await api.grant(flavor, project);
    await api.edit(flavor, change.target);
  }
  say(nameOf(change), DONE[change.action] + reasonsOf(change));
  return flavor;
}
