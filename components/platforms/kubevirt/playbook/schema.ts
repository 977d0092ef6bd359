import { z } from "zod";
import { number, strictMap, text } from "../../../../lib/schema";

export const playbookSpecSchema = strictMap({
  file: text.describe("The playbook, relative to the spec."),
  include: z.array(text).optional().describe("Further files and folders, such as roles, relative to the playbook."),
  image: text.describe("An image with ansible-playbook, ssh and sh."),
  imagePullSecret: text.optional(),
  args: z.array(text).optional().describe("Further arguments for ansible-playbook."),
  timeout: text.optional().describe("Default: 30m."),
  runAsUser: z
    .union([number, z.literal("auto")], "must be a uid, or auto")
    .optional()
    .describe("A uid that the image knows, or auto to leave it to the image or to OpenShift. Default: 65534."),
});
