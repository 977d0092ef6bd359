import "./preload";
import { runResourceHost } from "./internals";

// The process that runs muster's own resources under the CLI. Its arguments name the types whose code it will need.

runResourceHost(process.argv.slice(2));
