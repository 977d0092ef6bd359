export { aws, type AwsArgs, type AwsSettings } from "./cluster/library";
export { AwsFleet, type AwsFleetArgs } from "./fleet/aws-fleet";
export type { AwsFleetSettings, AwsMachineSettings } from "./fleet/schema";
