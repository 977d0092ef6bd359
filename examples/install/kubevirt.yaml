# yaml-language-server: $schema=../../schema/fleet.json
# muster sandbox exec --operators 3s,2s -- muster run examples/install/kubevirt.yaml -- ansible all -m ping
kind: fleet
install:
  kubevirt:
    # For a real cluster, use the kubevirt-operator.yaml of a KubeVirt release.
    manifestFile: sandbox-operator.yaml
    spec:
      configuration: { developerConfiguration: { useEmulation: true } }
machines:
  node: { image: quay.io/containerdisks/ubuntu:24.04 }
