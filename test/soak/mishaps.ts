import type { IncomingMessage } from "node:http";
import type { Answer } from "../../sandbox/azure/http";
import type { ResourceManager } from "../../sandbox/azure/resource-manager";
import type { Job } from "../e2e/support/job";
import { failWith, meddle } from "../e2e/support/proxy";
import type { Mishap } from "./plan";
import type { Scene } from "./scene";

type Interceptor = (request: IncomingMessage, land: () => Promise<Answer>) => Promise<Answer>;

const interceptors = new WeakMap<ResourceManager, Map<string, Interceptor>>();

/** Lies in wait for one command. It never strikes if the command sends too few requests. */
export class Ambush {
  hasStruck = false;
  /** Set once the command has started. */
  kill: (signal: NodeJS.Signals) => void = () => undefined;
  private seen = 0;

  constructor(private readonly mishap: Mishap) {}

  /** Returns the job to run the command as. */
  async lay(scene: Scene, job: Job) {
    const { what, lands } = this.mishap;
    const { cloud } = scene.kind;
    if (cloud) {
      intercept(job.sandbox.azure[cloud], scene.mark, async (request, land) => {
        // The real azure-native plugin retries. Its stand-in, which sends no user agent, does not.
        const isExempt = typeof what === "number" && !request.headers["user-agent"];
        if (isExempt || !this.isDue(request)) return land();
        const answer = lands ? await land() : undefined;
        if (typeof what === "number") return { status: what, headers: { "retry-after": "0" } };
        await this.signal(what);
        return answer ?? (what === "SIGTERM" ? land() : { status: 503 });
      });
      return job;
    }
    const proxied = scene.jobWith(job.env, job);
    await meddle(proxied, async (request, response, land) => {
      if (!this.isDue(request)) return false;
      // A process that is only asked to end may still want its answer.
      if (what === "SIGTERM") return void (lands ? response.on("finish", () => this.signal(what)) : this.signal(what));
      if (lands) await land();
      if (what !== "SIGKILL") return failWith(response, what);
      await this.signal(what);
      return response.destroy();
    });
    return proxied;
  }

  /** A later command must not run into it. */
  lift() {
    this.seen = Infinity;
  }

  private isDue({ method, url }: IncomingMessage) {
    const isWrite = method !== "GET" && !/accessreviews|dryRun|List\w+Sas/i.test(url!);
    if ((this.mishap.at === "write" && !isWrite) || ++this.seen !== this.mishap.nth) return false;
    return (this.hasStruck = true);
  }

  private async signal(signal: NodeJS.Signals) {
    await new Promise((resolve) => setTimeout(resolve, this.mishap.delayMs));
    this.kill(signal);
  }
}

/** Sequences share a cloud, so each gets the requests whose URL has its mark. */
function intercept(cloud: ResourceManager, mark: string, interceptor: Interceptor) {
  if (!interceptors.has(cloud)) {
    const [byMark, answer] = [new Map<string, Interceptor>(), cloud["answer"].bind(cloud)];
    interceptors.set(cloud, byMark);
    cloud["answer"] = (request) => {
      const found = [...byMark].find(([known]) => request.url!.includes(known));
      return found ? found[1](request, () => answer(request)) : answer(request);
    };
  }
  interceptors.get(cloud)!.set(mark, interceptor);
}
