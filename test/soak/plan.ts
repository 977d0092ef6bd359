import { createHash } from "node:crypto";
import { KINDS, type KindName } from "./kinds";
import { SLIPS, type SlipName } from "./slips";

export type Verb = "up" | "run" | "preview" | "down" | "sweep" | "sweep --yes";

/** A kill or an API fault, at one of a command's requests. */
export interface Mishap {
  what: "SIGKILL" | "SIGTERM" | 502 | 503 | 504;
  /** It strikes at the nth of these. */
  at: "write" | "request";
  nth: number;
  /** Whether the server carries that request out. */
  lands: boolean;
  /** How long after it a kill comes. */
  delayMs: number;
}

export interface Step {
  verb: Verb;
  /** An edit of the spec, before the verb. */
  count?: number;
  slip?: SlipName;
  mishap?: Mishap;
}

/** All that a seed decides. */
export interface Plan {
  seed: number;
  kind: KindName;
  count: number;
  /** Whether the spec has these keys. Without them the environment and the file's name decide. */
  hasName: boolean;
  hasNamespace: boolean;
  hasOwnerPod: boolean;
  /** Whether a slip into another namespace finds the neighbour there, or nobody. */
  slipsToNeighbour: boolean;
  steps: Step[];
}

class Dice {
  private throws = 0;

  constructor(private readonly seed: number) {}

  below = (limit: number) =>
    createHash("sha256").update(`${this.seed}/${this.throws++}`).digest().readUInt32BE() % limit;
  chance = (percent: number) => this.below(100) < percent;
  pick = <T>(choices: readonly T[]) => choices[this.below(choices.length)]!;
}

export function planOf(seed: number): Plan {
  const dice = new Dice(seed);
  const kind = dice.pick(
    Object.entries(KINDS).flatMap(([name, { share }]) => Array<KindName>(share).fill(name as KindName)),
  );
  const { family } = KINDS[kind];
  const plan: Plan = {
    seed,
    kind,
    count: 1,
    hasName: dice.chance(60),
    hasNamespace: family === "nova" || dice.chance(50),
    hasOwnerPod: kind === "throwaway" && dice.chance(60),
    slipsToNeighbour: dice.chance(50),
    steps: [],
  };
  const { steps } = plan;
  const sometimes = (percent: number, verb: Verb) => (dice.chance(percent) ? drawMishap(dice, kind, verb) : undefined);

  if (dice.chance(8)) steps.push({ verb: "run", mishap: sometimes(70, "run") });
  else {
    steps.push({ verb: "up", mishap: sometimes(40, "up") });
    let count = plan.count;
    for (let left = dice.pick([1, 1, 1, 2]); left > 0 && steps.at(-1)!.verb !== "down"; left--) {
      if (dice.chance(72)) {
        const slips = Object.entries(SLIPS).filter(([, { suits }]) => suits(plan));
        const verb = dice.pick(["up", "up", "up", "run", "run", "down", "down", "preview"] as const);
        steps.push({ verb, slip: dice.pick(slips)[0] as SlipName });
        if (steps.at(-1)!.slip === "lost state") break;
      } else if (dice.chance(55)) {
        // A cluster refuses to lose a control-plane machine.
        if (steps.length === 1 && family !== "cluster" && dice.chance(60)) count = plan.count = 2;
        count = family === "cluster" ? count + 1 : 3 - count;
        steps.push({ verb: "up", count, mishap: sometimes(40, "up") });
      } else {
        const verb = dice.pick(
          family === "nova" ? (["run", "preview"] as const) : (["run", "preview", "sweep"] as const),
        );
        steps.push({ verb, mishap: sometimes(40, verb) });
      }
    }
  }

  const isStateLost = steps.at(-1)!.slip === "lost state";
  if (isStateLost && family !== "nova") steps.push({ verb: "sweep --yes" });
  // A release has no sweep. Its way back is to be taken over.
  else steps.push(...(isStateLost ? [{ verb: "up" as const }] : []), { verb: "down", mishap: sometimes(35, "down") });
  return plan;
}

function drawMishap(dice: Dice, kind: KindName, verb: Verb): Mishap {
  const { writes } = KINDS[kind];
  const isKill = (verb === "up" || verb === "down") && dice.chance(60);
  const what = dice.pick<Mishap["what"]>(isKill ? ["SIGKILL", "SIGKILL", "SIGTERM"] : [502, 503, 504]);
  // On Azure a fault hits only muster's own requests, and few of those write.
  const at =
    verb === "preview" || verb === "sweep" || dice.chance(25) || (kind === "azure" && !isKill) ? "request" : "write";
  const nth = 1 + dice.below(at === "request" ? 25 : writes[verb === "down" ? "down" : "up"]);
  return { what, at, nth, lands: dice.chance(65), delayMs: isKill ? dice.pick([0, 0, 20, 150]) : 0 };
}

export function describeStep({ verb, count, slip, mishap }: Step) {
  const { what, at, nth, lands, delayMs } = mishap ?? {};
  return [
    count && `count: ${count}`,
    slip,
    verb,
    mishap && `${what}${delayMs ? ` ${delayMs} ms after` : " at"} ${at} ${nth}${lands ? ", which lands" : ""}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Such as `1-200` or `7,12,40-45`. */
export function parseSeeds(text: string) {
  return text.split(",").flatMap((part) => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part.trim()) ?? [];
    const length = Number(last) - Number(first) + 1;
    if (!(length > 0)) throw new Error(`SOAK_SEEDS has "${part}". Write numbers and ranges, such as 7,40-45.`);
    return Array.from({ length }, (_, i) => Number(first) + i);
  });
}
