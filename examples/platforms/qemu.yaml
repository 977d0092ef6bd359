# Two real VMs on this machine. It needs QEMU, and no root, daemon or cluster.
kind: fleet
platform: qemu
defaults: { os: debian-12, cpu: 1, memory: 1Gi }
machines:
  db:
    groups: [postgres]
    scratchDisks: [{ name: data, size: 2Gi, mountPath: /var/lib/postgresql }]
  app: {}
