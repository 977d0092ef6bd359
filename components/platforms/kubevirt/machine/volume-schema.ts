import { z } from "zod";
import { data, strictMap, text } from "../../../../lib/schema";
import { bus } from "./hardware-schema";

const flag = z.boolean().optional();
const volumeLabel = text.optional();

/** KubeVirt's map for a source, or just the one name that it needs. */
function nameOr<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodOptional<z.ZodType<string | z.output<z.ZodObject<Shape>>>> {
  return z.union([text, strictMap(shape)], `must be a name, or a map with ${Object.keys(shape)[0]}`).optional();
}

export const volumeSources = {
  configMap: nameOr({ name: text, optional: flag, volumeLabel }),
  secret: nameOr({ secretName: text, optional: flag, volumeLabel }),
  serviceAccount: nameOr({ serviceAccountName: text }),
  persistentVolumeClaim: nameOr({ claimName: text, readOnly: flag }).describe("muster never deletes it."),
  dataVolume: nameOr({ name: text }).describe("One that exists. muster never deletes it."),
  containerDisk: nameOr({
    image: text,
    imagePullSecret: text.optional(),
    imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]).optional(),
    path: text.optional(),
  }),
  ephemeral: data.optional(),
  emptyDisk: data.optional(),
  hostDisk: data.optional(),
  sysprep: data.optional(),
  downwardAPI: data.optional(),
  downwardMetrics: data.optional(),
};

export const volume = strictMap({
  name: text.describe("The disk's name in the VM, and its serial. The name root takes the place of the image."),
  device: z
    .enum(["disk", "cdrom", "lun", "filesystem"])
    .optional()
    .describe("filesystem is virtiofs. Default: disk, but cdrom for sysprep."),
  bus: bus.optional().describe("Default: diskBus, or the architecture's bus for a cdrom or lun."),
  ...volumeSources,
});

export type Volume = z.output<typeof volume>;
export type SourceKind = keyof typeof volumeSources;
