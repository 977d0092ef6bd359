# yaml-language-server: $schema=../../schema/fleet.json
kind: fleet
platform: aws
ttl: 4h # after which each VM ends itself
ssh: { allow: [203.0.113.0/24] } # the ranges that you connect from
aws: { region: eu-west-1, tags: { team: platform } }
defaults: { os: ubuntu-24.04, cpu: 2, memory: 4Gi }
machines:
  db:
    groups: [postgres]
    scratchDisks: [{ name: data, size: 50Gi, mountPath: /var/lib/postgresql }]
    aws: { size: m6i.large, rootDisk: 30Gi }
  app: { count: 2, spot: true, aws: { arch: arm64 } }
