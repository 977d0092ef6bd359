# yaml-language-server: $schema=../../schema/fleet.json
# muster sandbox exec --openstack -- muster run examples/platforms/openstack.yaml -- ansible all -m ping
# Outside the sandbox, set ssh.allow or MUSTER_SSH_ALLOW to the ranges that you connect from.
kind: fleet
platform: openstack
openstack: { externalNetwork: public }
defaults: { os: ubuntu-24.04, cpu: 2, memory: 4Gi }
machines:
  db:
    groups: [postgres]
    scratchDisks: [{ name: data, size: 10Gi }]
    openstack: { size: s1.large }
  app: { count: 2 }
