kind: fleet
platform: azure
azure: { region: eastus }
ssh: { allow: [203.0.113.0/24] }
ttl: 2h
defaults: { os: ubuntu-24.04, cpu: 2, memory: 4Gi }
machines:
  db:
    groups: [postgres]
    scratchDisks: [{ name: data, size: 20Gi, mountPath: /srv/data }]
    azure: { size: Standard_D4s_v5, rootDisk: 40Gi }
  app: { count: 2, spot: true }
