apiVersion: v2
name: nova
description: The outline of Nova's chart, with a hook and an immutable Job, to try muster on. It runs no Nova.
version: 0.1.0
