# yaml-language-server: $schema=../../schema/fleet.json
kind: fleet
ssh: { allow: [203.0.113.0/24] } # used where muster makes a firewall
kubevirt: { addressBy: ip }
aws: { region: eu-west-1 }
catalog:
  golden: { kubevirt: quay.io/example/golden:3, aws: "123456789012/golden-3-*" }
defaults: { os: ubuntu-24.04, cpu: 2, memory: 4Gi }
machines:
  db:
    image: { kubevirt: quay.io/example/db:1, aws: ami-0123456789abcdef0 }
    kubevirt: { cpuRequestRatio: 1 }
    aws: { size: m5.large }
  app: { os: golden, spot: true }
  web: { count: 2 }
