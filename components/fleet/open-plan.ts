import * as pulumi from "@pulumi/pulumi";

interface FleetArguments {
  ssh?: object;
  defaults?: object;
  machines?: object;
  playbook?: object;
}

/**
 * The plan, to be read only for what may stand in plain state. Boot data, the private key and a playbook's files only ever go
 * into secrets, so they leave no mark on it. If any other argument is secret, so is all that is made from the plan.
 */
export function openPlanOf<Plan>(plan: pulumi.Output<Plan>, args: FleetArguments): pulumi.Output<Plan> {
  const { ssh, defaults, machines = {}, playbook, ...rest } = args;
  const open = (options?: object): object => ({ ...options, cloudInit: 0, ignition: 0, networkData: 0 });
  const others = [
    rest,
    { ...ssh, privateKey: 0 },
    { ...playbook, content: 0, files: 0 },
    open(defaults),
    Object.values(machines).map(open),
  ];
  return pulumi.output(others).apply(() => pulumi.unsecret(plan));
}
