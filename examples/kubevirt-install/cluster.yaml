# yaml-language-server: $schema=../../schema/cluster.json
kind: cluster
platform: kubevirt
assets: ../assets-kubevirt
# The image for your release is in: openshift-install coreos print-stream-json
image: registry.example.com/rhcos-kubevirt:4.19
workers: { count: 1 }
