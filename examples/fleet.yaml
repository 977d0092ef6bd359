# yaml-language-server: $schema=../schema/fleet.json
kind: fleet
defaults: { image: quay.io/containerdisks/ubuntu:24.04, cpu: 2, memory: 4Gi }
machines:
  control: { count: 1, groups: [kube_control_plane, etcd] }
  worker: { count: 2, groups: [kube_node] }
ready: login # plain pulumi up waits for it too
