import type { CustomResourceOptions } from "@pulumi/pulumi";
import type { Inputs } from "../../../pulumi/arguments";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { RunInputs } from "./run";

/** Waits for the playbook's Job, and fails if the playbook does. */
export class PlaybookRun extends PackagedResource {
  constructor(name: string, args: Inputs<RunInputs>, opts: CustomResourceOptions) {
    super("PlaybookRun", name, args, opts);
  }
}
