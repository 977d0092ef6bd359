# yaml-language-server: $schema=../schema/cluster.json
kind: cluster
platform: azurestack
assets: assets # openshift-install create ignition-configs --dir assets
armEndpoint: https://management.local.azurestack.external
# trustBundleFile: stamp-ca.pem
region: local
baseDomainResourceGroup: dns
image:
  vhd: https://images.blob.local.azurestack.external/rhcos/rhcos-azurestack.x86_64.vhd
bootstrapMachine:
  sshSourceRanges: [203.0.113.0/24]
