import { quote, type Report } from "../../../../lib/faults";
import { secondsOf, under } from "../../../../lib/checks";
import { playbookKeys, type PlaybookSettings } from "./schema";

/** A file's bytes: as a string if they are valid UTF-8, since the Job's name is a digest of that form. */
export type FileContent = string | { base64: string };

/** The settings, with the files that a spec's `include` names. */
export type LoadedPlaybook = PlaybookSettings & { included?: Record<string, FileContent> };

export interface PlaybookPlan {
  image: string;
  imagePullSecret?: string;
  /** By their path in the project's folder. */
  files: Record<string, FileContent>;
  args: string[];
  timeoutSeconds: number;
  runAsUser?: number;
}

export const PLAYBOOK_FILE = "muster-playbook.yml";
/** A Secret holds 1 MiB, and the inventory goes into the same one. */
const MAX_BYTES = 700_000;

export function planPlaybook(settings: LoadedPlaybook, reportAt: Report): PlaybookPlan {
  const report = under(["playbook"], reportAt);
  const { image, imagePullSecret, content, args = [] } = settings;
  const { timeout = playbookKeys.timeout.fallback, runAsUser = playbookKeys.runAsUser.fallback } = settings;
  const files = { ...settings.files, ...settings.included, [PLAYBOOK_FILE]: content };
  const timeoutSeconds = Math.max(1, Math.ceil(secondsOf(timeout, ["timeout"], report)));
  if (runAsUser !== "auto" && !(Number.isInteger(runAsUser) && runAsUser > 0)) {
    report(["runAsUser"], `${runAsUser} must be a uid above 0, or auto`);
  }
  for (const path of Object.keys(files).filter((name) => /^\/|(^|\/)\.\./.test(name))) {
    report(["files"], `${quote(path)} must lie in the playbook's folder or below it`);
  }
  const bytes = Object.values(files).reduce((sum, file) => sum + sizeOf(file), 0);
  if (bytes > MAX_BYTES)
    report([], `has ${bytes} bytes of files, and ${MAX_BYTES} fit; put roles and collections into the image`);
  return { image, imagePullSecret, files, args, timeoutSeconds, ...(runAsUser !== "auto" && { runAsUser }) };
}

function sizeOf(file: FileContent): number {
  return typeof file === "string" ? Buffer.byteLength(file) : Buffer.byteLength(file.base64, "base64");
}
