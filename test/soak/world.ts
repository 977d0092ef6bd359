import { startSandbox, type Sandbox } from "../../sandbox/sandbox";
import { toolEnv } from "../e2e/support/job";
import { scratchFolder } from "../support/files";
import { Neighbours } from "./neighbours";

type SandboxName = "main" | "other" | "bare";

/** The sandboxes that all sequences share. Each starts when it is first needed. */
export class World {
  readonly neighbours = new Neighbours(() => this.sandbox("main"));
  private readonly sandboxes = new Map<SandboxName, Promise<Sandbox>>();

  sandbox(name: SandboxName) {
    const operators = name === "bare" ? { crds: 0, webhook: 0 } : undefined;
    if (!this.sandboxes.has(name)) this.sandboxes.set(name, startSandbox({ env: toolEnv(scratchFolder()), operators }));
    return this.sandboxes.get(name)!;
  }

  async discard(name: SandboxName) {
    const sandbox = this.sandboxes.get(name);
    this.sandboxes.delete(name);
    await (await sandbox?.catch(() => undefined))?.stop();
  }

  stop = () => Promise.all([...this.sandboxes.keys()].map((name) => this.discard(name)));
}
