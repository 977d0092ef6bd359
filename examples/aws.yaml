# yaml-language-server: $schema=../schema/cluster.json
kind: cluster
platform: aws
assets: assets-aws # openshift-install create ignition-configs --dir assets-aws
bootstrapMachine:
  sshSourceRanges: [203.0.113.0/24]
tags:
  team: platform
