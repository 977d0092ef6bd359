# yaml-language-server: $schema=../schema/fleet.json
kind: fleet
name: everything
timeout: 15m
noRoomGrace: 5m
ssh: { user: tester }
ready: cloud-init
collect: [/var/log/cloud-init-output.log]

defaults:
  image: quay.io/containerdisks/ubuntu:24.04
  memory: 4Gi
  labels: { team: storage }
  cloudInit:
    packages: [qemu-guest-agent]

machines:
  db:
    cpu: { cores: 2, threads: 2 }
    cpuRequestRatio: 0.5
    memoryRequestRatio: 0.75
    scratchDisks:
      - { name: data, size: 20Gi, mountPath: /var/lib/postgresql, filesystem: xfs }
    ready: { command: mountpoint /var/lib/postgresql }
    collect: [/var/log/postgresql/*.log]
    groups: [postgres]
    vars: { postgres_version: 17 }
    nodeSelector: { example.com/disk: nvme }
    tolerations:
      - { key: dedicated, operator: Equal, value: ci, effect: NoSchedule }
    cloudInit: |
      #!/bin/sh
      sysctl vm.swappiness=1

  router:
    networks:
      - { name: default, binding: masquerade }
      - { name: lab, multus: ci/lab }
    addressNetwork: lab
    ipFamily: ipv4
    networkData: |
      version: 2
      ethernets:
        all: { match: { name: "en*" }, dhcp4: true }

  edge:
    names: [edge.lab]
    image: registry.example.com/images/flatcar:4081
    imagePullSecret: registry
    ignition:
      storage:
        files:
          - { path: /etc/motd, mode: 0644, overwrite: true, contents: { source: "data:,hello" } }
    patch:
      spec: { domain: { devices: { rng: {} } } }
