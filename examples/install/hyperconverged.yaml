# yaml-language-server: $schema=../../schema/fleet.json
# muster sandbox exec --operators 3s,2s -- muster run examples/install/hyperconverged.yaml -- ansible all -m ping
kind: fleet
install:
  hyperconverged: { edition: openshift }
  timeout: 30m
machines:
  node: { image: quay.io/containerdisks/ubuntu:24.04 }
