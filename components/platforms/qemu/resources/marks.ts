import type { dynamic } from "@pulumi/pulumi";
import { storable } from "../../../pulumi/stored";
import { amendFleet } from "../store";

export interface Marks {
  folder: string;
  /** Absent if the fleet never expires. */
  ttlSeconds?: number;
  isProtected: boolean;
}

/** The part of a fleet's record that an edit changes in place. */
export const marksProvider: dynamic.ResourceProvider<Marks, Marks> = {
  diff: (_id, state, marks) =>
    Promise.resolve({
      changes: (["folder", "ttlSeconds", "isProtected"] as const).some((it) => state[it] !== marks[it]),
    }),
  create: (marks) => Promise.resolve({ id: "marks", outs: mark(marks) }),
  update: (_id, _state, marks) => Promise.resolve({ outs: mark(marks) }),
};

function mark({ folder, ttlSeconds, isProtected }: Marks): Marks {
  amendFleet(folder, { ttlSeconds, isProtected });
  return storable({ folder, ttlSeconds, isProtected });
}
