import { isUtf8 } from "node:buffer";
import { bootDataOf } from "../../components/fleet/plan";
import { redactor } from "../../components/fleet/redact";
import type { Access } from "../../components/fleet/remote";
import type { FleetSpec } from "../../stacks/fleet/spec";
import type { OutputFiles } from "../files";

/** Saves what can still be learnt about a fleet that is about to be torn down. */
export class Diagnostics {
  /** How to log in to each host that has accepted a login. */
  readonly logins = new Map<string, Access>();
  private readonly described = new Set<string>();
  private redactor?: (text: string) => string;

  constructor(
    private readonly files: OutputFiles,
    private readonly spec: FleetSpec,
  ) {}

  readonly redact = (text: string): string => (this.redactor ??= redactor(bootDataOf(this.spec.plan)))(text);

  saveText(file: string, text: string): void {
    this.files.saveDiagnostic(file, `${this.redact(text).trimEnd()}\n`);
  }

  /** A file with a NUL is binary, and blanking would break it. Latin-1 keeps the bytes of a log that is not all UTF-8. */
  saveFile(file: string, bytes: Buffer): void {
    const encoding = isUtf8(bytes) ? "utf8" : "latin1";
    const cleared = bytes.includes(0) ? bytes : Buffer.from(this.redact(bytes.toString(encoding)), encoding);
    this.files.saveDiagnostic(file, cleared);
  }

  /** Saves what the platform can tell of these hosts. The first account of each stays, as a dead VM's pod soon goes. */
  async describe(hosts: string[]): Promise<void> {
    const fresh = hosts.filter((host) => !this.described.has(host));
    if (fresh.length === 0) return;
    for (const host of fresh) this.described.add(host);
    for (const [file, text] of Object.entries(await this.spec.connect().diagnostics(fresh))) this.saveText(file, text);
  }

  /** Fetches the paths of `collect` from the guests. */
  async collect(interrupt: AbortSignal): Promise<void> {
    const { collectFiles } =
      require("../../components/fleet/collect") as typeof import("../../components/fleet/collect");
    const { plan, running } = this.spec;
    const queue = plan.hosts.filter(({ name, machine }) => {
      return machine.collect.length > 0 && !machine.hasOwnLogin && running.includes(name);
    });
    const fetchInTurn = async (): Promise<void> => {
      for (let host = queue.shift(); host; host = queue.shift()) {
        const { name, machine } = host;
        const access = this.logins.get(name);
        const { files = [], problems } = access
          ? await collectFiles(access, machine.collect, interrupt)
          : { problems: "Nothing was fetched, as the host is not known to accept a login." };
        for (const [path, bytes] of files) this.saveFile(`${name}/files/${path}`, bytes);
        if (problems) this.saveText(`${name}/not-collected.txt`, problems);
      }
    };
    // A host's files are held in memory, so only a few are asked at once.
    await Promise.all(Array.from({ length: 8 }, fetchInTurn));
  }
}
