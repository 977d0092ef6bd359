# yaml-language-server: $schema=../schema/cluster.json
kind: cluster
platform: azure
assets: assets # openshift-install create ignition-configs --dir assets
region: eastus
baseDomainResourceGroup: dns
image:
  # The URL for your release is in: openshift-install coreos print-stream-json
  vhd: https://images.example.com/rhcos-azure.x86_64.vhd
bootstrapMachine:
  sshSourceRanges: [203.0.113.0/24]
tags:
  team: platform
