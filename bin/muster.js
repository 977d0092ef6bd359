#!/usr/bin/env node
require("../dist/lib/compile-cache.js").useCompileCache("cli");
require("../dist/bundle/cli.js");
