# yaml-language-server: $schema=../schema/cluster.json
kind: cluster
platform: kubevirt
assets: assets # openshift-install create ignition-configs --dir assets
# The image for your release is in: openshift-install coreos print-stream-json
image: registry.example.com/rhcos-kubevirt:4.19
controlPlane: { cpu: 4, memory: 16Gi, diskSizeGB: 120 }
bootstrapMachine:
  sshSourceRanges: [203.0.113.0/24]
