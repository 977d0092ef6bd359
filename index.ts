import { configuredSpec } from "./stacks/config";

export = (): Promise<object> => Promise.resolve(configuredSpec().program());
