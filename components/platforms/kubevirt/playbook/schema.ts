import { z } from "zod";
import { number, setting, strictMap, text } from "../../../../lib/schema";

/** `nobody`: ssh stops when its uid is not in /etc/passwd, and this one is in nearly every image's. */
const NOBODY = 65534;

export const playbookKeys = {
  image: text.describe("An image with ansible-playbook, ssh and sh."),
  imagePullSecret: text.optional(),
  args: z.array(text).optional().describe("Further arguments for ansible-playbook."),
  timeout: setting(text, "30m"),
  runAsUser: setting(
    z.union([number, z.literal("auto")], "must be a uid, or auto"),
    NOBODY,
    "A uid that the image knows, or auto to leave it to the image or to OpenShift.",
  ),
};

export const playbookSchema = strictMap({
  content: z.string().describe("The playbook's text."),
  files: z
    .record(z.string(), z.string())
    .optional()
    .describe("Further files, by their path from the playbook's folder."),
  ...playbookKeys,
});

export const playbookSpecSchema = strictMap({
  file: text.describe("The playbook, relative to the spec."),
  include: z.array(text).optional().describe("Further files and folders, such as roles, relative to the playbook."),
  ...playbookKeys,
});

export type PlaybookSettings = z.output<typeof playbookSchema>;
export type PlaybookSpecSettings = z.output<typeof playbookSpecSchema>;
