import { Supervisor } from "./supervisor";

// client.ts starts this in a fleet's folder.

new Supervisor(process.cwd()).run();
