#!/usr/bin/env node
require("../dist/lib/compile-cache.js").useCompileCache("cli");
require("../dist/cli/main.js");
