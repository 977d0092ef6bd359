export { aws, type AwsArgs, type AwsSettings } from "./cluster/library";
