name: muster
description: VMs and a complete Ansible inventory, from one spec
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
plugins:
  providers:
    # Pulumi would otherwise download the plugin of every package in node_modules. These get a cloud's on first use.
    - { name: aws, path: toolchain/clone-plugins }
    - { name: azure-native, path: toolchain/clone-plugins }
    - { name: openstack, path: toolchain/clone-plugins }
