# yaml-language-server: $schema=../../schema/nova.json
# muster sandbox exec --openstack -- muster up examples/nova/nova.yaml
kind: nova
chart: ./chart
domain: cloud.example.org
ingress: { className: nginx, clusterIssuer: letsencrypt }
values:
  pod: { replicas: { osapi: 2 } }
  conf: { nova: { DEFAULT: { cpu_allocation_ratio: 4.5, debug: null } } }
flavors:
  - { name: m1.tiny, vcpus: 1, ram: 512, disk: 1 }
  - { name: m1.small, vcpus: 1, ram: 2048, disk: 20 }
  - name: c1.pinned
    vcpus: 4
    ram: 8192
    disk: 40
    isPublic: false
    extraSpecs: { "hw:cpu_policy": dedicated, "hw:mem_page_size": 2MB }
