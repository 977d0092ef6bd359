import { quote, type Report } from "../../../../lib/faults";
import { secondsOf, under } from "../../../../lib/checks";
import type { PlaybookSettings } from "./schema";

export interface PlaybookPlan {
  image: string;
  imagePullSecret?: string;
  /** By their path in the project's folder. */
  files: Record<string, string>;
  args: string[];
  timeoutSeconds: number;
  runAsUser?: number;
}

export const PLAYBOOK_FILE = "muster-playbook.yml";
/** A Secret holds 1 MiB, and the inventory goes into the same one. */
const MAX_BYTES = 700_000;
/** `nobody`: ssh stops when its uid is not in /etc/passwd, and this one is in nearly every image's. */
const NOBODY = 65534;

export function planPlaybook(settings: PlaybookSettings, reportAt: Report): PlaybookPlan {
  const report = under(["playbook"], reportAt);
  const { image, imagePullSecret, content, args = [], timeout = "30m", runAsUser = NOBODY } = settings;
  const files = { ...settings.files, [PLAYBOOK_FILE]: content };
  const timeoutSeconds = Math.max(1, Math.ceil(secondsOf(timeout, ["timeout"], report)));
  if (runAsUser !== "auto" && !(Number.isInteger(runAsUser) && runAsUser > 0)) {
    report(["runAsUser"], `${runAsUser} must be a uid above 0, or auto`);
  }
  for (const path of Object.keys(files).filter((name) => /^\/|(^|\/)\.\./.test(name))) {
    report(["files"], `${quote(path)} must lie in the playbook's folder or below it`);
  }
  const bytes = Object.values(files).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes > MAX_BYTES)
    report([], `has ${bytes} bytes of files, and ${MAX_BYTES} fit; put roles and collections into the image`);
  return {
    image,
    imagePullSecret,
    files,
    args,
    timeoutSeconds,
    ...(runAsUser !== "auto" && { runAsUser }),
  };
}
