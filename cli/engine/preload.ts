import { basename } from "node:path";
import { useCompileCache } from "../../lib/compile-cache";
import { deferRareModules } from "./deferred-modules";
import { quickenProgram } from "./program-start";

// Node loads this before Pulumi's SDK, in the processes that run a program or muster's resources.

useCompileCache(basename(process.argv[1] ?? "node"));
deferRareModules();
quickenProgram();
