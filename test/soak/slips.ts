import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "../e2e/support/job";
import { scratchFolder } from "../support/files";
import { eventually, type Result } from "../support/program";
import { ensure } from "./checks";
import { KINDS } from "./kinds";
import type { Plan, Verb } from "./plan";
import type { Scene } from "./scene";

/** How one command is run. */
export interface Setting {
  job: Job;
  specFile: string;
  /** The verbs that must succeed. Any other may be refused. Default: none. */
  mustWork?: Verb[];
  /** Whether the command plainly means other things than the sequence's, so that not even `down` may delete these. */
  meansOthers?: boolean;
  /** Whether machines can go without the sequence's own folder hearing of it. */
  outdatesInventory?: boolean;
  /** Takes the slip back. */
  mend?(result: Result): unknown;
}

interface Slip {
  suits(plan: Plan): boolean;
  make(scene: Scene): Partial<Setting> | Promise<Partial<Setting>>;
}

export const EVERY_VERB: Verb[] = ["up", "run", "preview", "down", "sweep", "sweep --yes"];

const always = () => true;
const inKubernetes = ({ kind }: Plan) => !KINDS[kind].cloud;
const wrongNamespace = ({ plan, namespaces }: Scene) =>
  plan.slipsToNeighbour ? namespaces.neighbour : namespaces.empty;
/** Where the spec says the namespace, or an owner pod does, the kubeconfig has no say. */
const ifPinned = (isPinned: boolean) => (isPinned ? EVERY_VERB : []);

function hide(path: string) {
  const hidden = join(scratchFolder(), "hidden");
  renameSync(path, hidden);
  return () => renameSync(hidden, path);
}

export const SLIPS = {
  "other context namespace": {
    suits: inKubernetes,
    make: (scene) => ({
      job: scene.jobWith({ KUBECONFIG: scene.kubeconfig(scene.job.sandbox, wrongNamespace(scene)) }),
      mustWork: ifPinned(scene.plan.hasNamespace || scene.plan.hasOwnerPod),
    }),
  },

  POD_NAMESPACE: {
    suits: inKubernetes,
    make: (scene) => ({
      job: scene.jobWith({ POD_NAMESPACE: wrongNamespace(scene) }),
      mustWork: ifPinned(scene.plan.hasNamespace && !scene.plan.hasOwnerPod),
    }),
  },

  CI_JOB_ID: {
    suits: always,
    make: (scene) => ({ job: scene.jobWith({ CI_JOB_ID: String(scene.plan.seed) }) }),
  },

  "another cluster": {
    suits: inKubernetes,
    make: (scene) => ({
      job: scene.jobWith(
        { KUBECONFIG: scene.kubeconfig(scene.other!, scene.namespaces.own) },
        { sandbox: scene.other },
      ),
      meansOthers: true,
      mend: ({ status }) => ensure(status !== 0, "It did not stop, although the state is for another cluster."),
    }),
  },

  "second checkout": {
    suits: always,
    make(scene) {
      const job = scene.jobWith({}, { folder: scratchFolder() });
      job.write(scene.specFile, scene.spec());
      return { job, outdatesInventory: true };
    },
  },

  "moved spec": {
    suits: always,
    make({ job, specFile, plan }) {
      const moved = join("moved", plan.hasName ? "renamed.yaml" : specFile);
      mkdirSync(job.path("moved"), { recursive: true });
      renameSync(job.path(specFile), job.path(moved));
      return { specFile: moved, mustWork: EVERY_VERB, mend: () => renameSync(job.path(moved), job.path(specFile)) };
    },
  },

  "same name in another namespace": {
    suits: (plan) => inKubernetes(plan) && plan.hasNamespace,
    make(scene) {
      const specFile = join("staging", scene.specFile);
      scene.job.write(specFile, scene.spec(wrongNamespace(scene)));
      const { kind, hasOwnerPod, slipsToNeighbour } = scene.plan;
      const isFree = kind !== "install" && !hasOwnerPod && !slipsToNeighbour;
      return { specFile, meansOthers: true, mustWork: isFree ? EVERY_VERB : [] };
    },
  },

  "name taken by the neighbour": {
    suits: ({ kind, hasOwnerPod }) => (kind === "lasting" || kind === "throwaway") && !hasOwnerPod,
    async make(scene) {
      const { foreign, namespaces, job, name } = scene;
      const vacate = async () => {
        await scene.empty(namespaces.own);
        scene.foreign = foreign;
        await eventually(async () => Object.keys(scene.own(await scene.look())).length === 0);
      };
      await vacate();
      await scene.world.neighbours.moveIn(job.sandbox, namespaces.own, name);
      scene.foreign = await scene.look();
      return { meansOthers: true, outdatesInventory: true, mend: vacate };
    },
  },

  "lost state": {
    // With no state, nothing shows who installed KubeVirt, and no verb may remove it.
    suits: ({ kind }) => kind !== "install",
    make({ job }) {
      rmSync(job.path(".muster/.pulumi"), { recursive: true });
      return {};
    },
  },

  "cut state": {
    suits: always,
    make({ job }) {
      const folder = job.path(".muster/.pulumi/stacks/muster");
      const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
      const whole = new Map(files.map((file) => [join(folder, file), readFileSync(join(folder, file))]));
      for (const [path, bytes] of whole) writeFileSync(path, bytes.subarray(0, bytes.length / 2));
      return {
        mend({ status, output }) {
          if (status === 0) return;
          ensure(
            files.some((file) => output.includes(file)),
            "The message does not name the state file.",
          );
          for (const [path, bytes] of whole) writeFileSync(path, bytes);
        },
      };
    },
  },

  "missing passphrase": {
    suits: always,
    make({ job }) {
      const path = job.path(".muster/passphrase");
      const putBack = hide(path);
      return {
        mend({ status }) {
          ensure(status === 0 || !existsSync(path), "It made up a passphrase that does not open the state.");
          if (!existsSync(path)) putBack();
        },
      };
    },
  },

  "missing key file": {
    suits: always,
    make: ({ files, kind }) => ({ mustWork: ["down"], mend: hide(join(files, kind.keyFile)) }),
  },
} satisfies Record<string, Slip>;

export type SlipName = keyof typeof SLIPS;
