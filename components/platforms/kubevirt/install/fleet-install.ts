import { under } from "../../../../lib/checks";
import type { Report } from "../../../../lib/faults";
import { FLEET_LABEL } from "../marks";
import { planContents, planInstall, type InstallPlan } from "./plan";
import type { InstallSettings } from "./schema";

export interface FleetInstall {
  plan: InstallPlan;
  /** For `muster render`, with secret values redacted. */
  objects: object[];
}

/** Plans a fleet spec's `install`. */
export function fleetInstall(given: InstallSettings, fleet: string, reportAt: Report): FleetInstall {
  const [settings, report] = [{ ...given, labels: { [FLEET_LABEL]: fleet } }, under(["install"], reportAt)];
  const plan = planInstall(settings, planContents(settings, report), report);
  const redacted = plan.operator.map((object) => {
    if (object.kind !== "Secret") return object;
    const { data: encoded, stringData, ...rest } = object as { data?: object; stringData?: object };
    const keys = Object.keys({ ...encoded, ...stringData });
    return { ...rest, stringData: Object.fromEntries(keys.map((key) => [key, "[redacted]"])) };
  });
  return { plan, objects: [...redacted, plan.operand] };
}
