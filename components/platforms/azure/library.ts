export { AzureFleet, type AzureFleetArgs } from "./fleet/library";
export { azure, type AzureArgs, type AzureSettings } from "./public/platform";
