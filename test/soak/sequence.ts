import { rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { uidsOf, type Contents } from "../e2e/support/contents";
import { MUSTER } from "../e2e/support/job";
import { processesOf } from "../e2e/support/processes";
import { eventually, type Result } from "../support/program";
import * as checks from "./checks";
import { Ambush } from "./mishaps";
import { describeStep, type Step, type Verb } from "./plan";
import type { Scene } from "./scene";
import { EVERY_VERB, SLIPS, type Setting } from "./slips";

const { ensure } = checks;
const INVENTORY = ".muster/out/inventory.json";
const DEADLINE_MS = 240_000;
/** The command of a `run`. It hands its inventory over, and waits until that has been held against the machines. */
const HAND_OVER =
  'cp "$ANSIBLE_INVENTORY" draft; touch draft; mv draft handed; while [ -e handed ]; do sleep 0.1; done';

/** Plays the steps of one plan, and checks after each command what muster promises. */
export class Sequence {
  /** Each command so far, with its exit status. */
  readonly log: string[] = [];
  lastOutput = "";
  /** What exists, as of the last command. */
  private now: Contents = {};
  private isUp = false;
  /** The text of an inventory whose machines went where its folder could not hear of it. */
  private outdated?: string;

  constructor(
    private readonly scene: Scene,
    private readonly tally: (what: string) => void,
  ) {}

  async play() {
    const { scene } = this;
    await scene.set();
    this.now = scene.foreign;
    for (const step of scene.plan.steps) await (step.slip ? this.slip(step) : this.plainly(step));
  }

  private usual(): Setting {
    return { job: this.scene.job, specFile: this.scene.specFile, mustWork: EVERY_VERB };
  }

  private async plainly(step: Step) {
    const { scene } = this;
    if (step.count) {
      scene.count = step.count;
      scene.job.write(scene.specFile, scene.spec());
      this.tally("edit of count");
    }
    const { status } = await this.command(step, this.usual());
    if (status !== 0) await this.command({ ...step, mishap: undefined }, this.usual());
    if (step.verb === "down" || step.verb === "sweep --yes") await checks.checkNothingLeft(scene);
  }

  private async slip(step: Step) {
    const { scene } = this;
    // A slip needs something that it could harm.
    if (!this.isUp) await this.command({ verb: "up" }, this.usual());
    const setting: Setting = { ...this.usual(), mustWork: [], ...(await SLIPS[step.slip!].make(scene)) };
    if (setting.outdatesInventory) this.outdated = this.inventory(this.usual());
    this.tally(step.slip!);
    const before = (this.now = await scene.look());
    const result = await this.command(step, setting);

    // A command that was led astray may make a second fleet. The same slip must then be able to remove it.
    const made = checks.newMachines(before, this.now).filter((key) => !before[key] || setting.outdatesInventory);
    if (made.length > 0 && step.slip !== "lost state") {
      await this.command({ verb: "down", slip: step.slip }, { ...setting, mustWork: ["down"] }, before);
      await checks.checkNothingLeft(scene, before);
    }
    await setting.mend?.(result);
    this.now = await scene.look();
    this.isUp = checks.lost(before, this.now).length === 0 && Object.keys(scene.own(this.now)).length > 0;
    this.isUp &&= scene.job.has(".muster/passphrase");
  }

  /** Runs one command, and checks what it has done. `spared` is what a `down` is not meant for. */
  private async command(step: Step, setting: Setting, spared: Contents = {}) {
    const { scene, now: before } = this;
    const { verb, count } = step;
    const earlier = this.inventory(setting);
    const { result, wasKilled, handed } = await this.execute(step, setting);
    const after = (this.now = await scene.look());
    const hasWorked = result.status === 0;

    checks.checkNoStackTrace(result.output);
    checks.checkNeighbours(scene, after);
    const isRemoval = (verb === "down" || verb === "sweep --yes") && !setting.meansOthers;
    const isEditedAway = (key: string) => count !== undefined && Number(/-db-(\d+)/.exec(key)?.[1]) >= count;
    const isSecond = (key: string) => Object.keys(spared).length > 0 && !spared[key];
    checks.checkDisks(scene, before, after, (key) => isEditedAway(key) || isSecond(key) || (isRemoval && !spared[key]));
    const hasChanged = !isDeepStrictEqual(uidsOf(before), uidsOf(after));
    if (verb === "preview" || verb === "sweep") ensure(!hasChanged, "It created or deleted something.");
    if (setting.meansOthers && Object.keys(spared).length === 0) {
      const gone = checks.lost(before, after);
      ensure(gone.length === 0, `It was meant for other things, and deleted ${gone.join(", ")}`);
    }
    ensure(hasWorked || wasKilled || !setting.mustWork?.includes(verb), "It failed.");

    const inventory = this.inventory(setting);
    const hosts = scene.hosts();
    // sweep has no state and no files.
    if (inventory && inventory !== this.outdated && verb !== "sweep --yes")
      checks.checkInventory(scene, inventory, after);
    if (hosts && hasWorked && verb === "up") {
      ensure(inventory, "It wrote no inventory.");
      checks.checkInventory(scene, inventory!, after, hosts);
    }
    if (hosts && hasWorked && verb === "run") {
      ensure(handed, "Its command got no inventory.");
      checks.checkInventory(scene, handed!.inventory, handed!.contents, hosts);
    }
    if (step.slip && !hasWorked && !hasChanged && verb !== "down" && earlier !== this.outdated)
      ensure(inventory === earlier, "It was refused, and did not leave the earlier inventory.");

    const stayed = verb === "run" ? checks.newMachines(before, after).filter((key) => !before[key]) : [];
    ensure(stayed.length === 0, `It did not remove what it had created: ${stayed.join(", ")}`);
    const hadNothing = Object.keys(scene.own(before)).length === 0;
    if (verb === "run" && hadNothing) await checks.checkNothingLeft(scene);
    if (verb === "down" && hasWorked && setting.mustWork?.includes(verb) && isRemoval && !isSecond(""))
      await checks.checkNothingLeft(scene);
    if (verb === "up") this.isUp = hasWorked;
    else if (hasChanged) this.isUp = false;
    return result;
  }

  private async execute(step: Step, { job: plainJob, specFile }: Setting) {
    const { scene } = this;
    const { verb, mishap } = step;
    const ambush = mishap && new Ambush(mishap);
    const job = ambush ? await ambush.lay(scene, plainJob) : plainJob;
    const running = job.start(...MUSTER, ...this.commandLine(verb, specFile));
    if (ambush) ambush.kill = (signal) => running.child.kill(signal);
    let [isOverdue, result]: [boolean, Result | undefined] = [false, undefined];
    const deadline = setTimeout(() => (isOverdue = running.child.kill("SIGKILL")), DEADLINE_MS);
    const ended = running.result.then((it) => (result = it));

    let handed: { inventory: string; contents: Contents } | undefined;
    while (verb === "run" && !result && !job.has("handed")) await new Promise((resolve) => setTimeout(resolve, 100));
    if (job.has("handed")) {
      handed = { inventory: job.read("handed"), contents: await scene.look() };
      rmSync(job.path("handed"));
    }
    result = await ended;
    clearTimeout(deadline);
    ambush?.lift();

    const hasStruck = ambush?.hasStruck ?? false;
    this.log.push(`${describeStep(step)}${ambush && !hasStruck ? " (never came)" : ""}: exit ${result.status}`);
    this.lastOutput = result.output;
    this.tally(verb);
    if (hasStruck)
      this.tally(typeof mishap!.what === "string" ? mishap!.what : `5xx${mishap!.lands ? " after it landed" : ""}`);
    ensure(!isOverdue, "It did not end.");
    const wasKilled = hasStruck && typeof mishap!.what === "string";
    if (wasKilled)
      await eventually(
        () => processesOf(job.env.HOME!).length === 0,
        () => "the end of all that it had started",
      );
    return { result, wasKilled, handed };
  }

  private commandLine(verb: Verb, specFile: string) {
    const waits = (verb === "up" || verb === "run") && this.scene.kind.family !== "nova";
    const command = verb === "run" ? ["--", "sh", "-c", HAND_OVER] : [];
    return [...verb.split(" "), specFile, ...(waits ? ["--wait=address"] : []), ...command];
  }

  private inventory({ job }: Setting) {
    return job.has(INVENTORY) ? job.read(INVENTORY) : undefined;
  }
}
