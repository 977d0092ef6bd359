name: muster
description: KubeVirt VMs and a complete Ansible inventory, from one spec
# Without this line Pulumi would load the library, register nothing, and plan to delete everything.
main: index.ts
runtime:
  name: nodejs
  options:
    packagemanager: npm
    tsconfig: tsconfig.pulumi.json
options:
  # A VM that is gone is only created again after a refresh.
  refresh: always
