# yaml-language-server: $schema=../schema/fleet.json
kind: fleet
name: builders
owner: false
addressBy: service
inventoryConfigMap: builders-inventory

machines:
  builder:
    image: quay.io/containerdisks/fedora:43
    cpu: 2
    memory: 4Gi
    groups: [builders]
    networks:
      - { name: default, binding: masquerade }
      - { name: lab, multus: lab }
    virtualMachine:
      rootDisk: { size: 30Gi }
      disks:
        - { name: cache, size: 100Gi, mountPath: /var/cache/builds }
