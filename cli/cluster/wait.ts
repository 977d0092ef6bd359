import { formatDuration } from "../../lib/duration";
import { messageOf, MusterError } from "../../lib/errors";
import { poll } from "../../lib/poll";
import type { Read } from "./api";
import { approvalAdvice, findPendingNodes, findUnreadyOperators } from "./hindrances";
import type { Milestone } from "./milestones";

export interface WaitOptions {
  timeoutSeconds: number;
  /** Default: 2000. */
  intervalMs?: number;
  onProgress: (subject: string, text: string) => void;
  signal: AbortSignal;
}

/** The cluster did not get there in time. The message says what was last seen of it. */
export class MilestoneMissed extends MusterError {}

/** No error ends the wait: the API is absent at first, and comes and goes while the control plane takes it over. */
export async function waitFor(
  milestone: Milestone,
  read: Read,
  { timeoutSeconds, intervalMs = 2000, onProgress, signal }: WaitOptions,
): Promise<void> {
  // These outlast an API server that is away when time runs out.
  let [lastAnswer, silence] = ["", ""];
  let [operators, nodes]: [string[], string[]] = [[], []];
  let round = 0;

  const isReached = async (): Promise<boolean> => {
    try {
      const sighting = await milestone.look(read);
      [lastAnswer, silence] = [sighting.text, ""];
      onProgress("api", sighting.text);
      if (sighting.isReached) return true;
    } catch (error) {
      signal.throwIfAborted();
      silence = messageOf(error);
      onProgress("api", lastAnswer ? "does not answer at the moment" : "does not answer yet");
      return false;
    }
    if (round++ % 5 === 0) await lookForHindrances();
    return false;
  };
  const lookForHindrances = async (): Promise<void> => {
    const hadNodes = nodes.length > 0;
    operators = await findUnreadyOperators(read).catch(() => operators);
    nodes = await findPendingNodes(read).catch(() => nodes);
    if (nodes.length > 0 || hadNodes) onProgress("nodes", nodes.length > 0 ? approvalAdvice(nodes) : "are approved");
  };

  const timeout = new MilestoneMissed("");
  try {
    await poll(isReached, { timeoutSeconds, intervalMs, signal, onTimeout: () => timeout });
  } catch (error) {
    if (error !== timeout) throw error;
    if (!silence) await lookForHindrances();
    const seen = silence
      ? `${silence}${lastAnswer && `\nBefore that, the API ${lastAnswer}.`}`
      : `The API ${lastAnswer}.`;
    const lines = [
      `${milestone.missed} in ${formatDuration(timeoutSeconds)}. ${seen}`,
      ...(operators.length > 0 ? ["These operators are not ready:", ...operators.map((line) => `  ${line}`)] : []),
      ...(nodes.length > 0 ? [`Nodes ${approvalAdvice(nodes)}`] : []),
    ];
    throw new MilestoneMissed(lines.join("\n"));
  }
}
