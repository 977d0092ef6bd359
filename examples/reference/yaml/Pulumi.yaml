name: uses-fleet
runtime: yaml
config:
  fleetStack: { type: string, default: organization/muster/dev }
resources:
  fleet:
    type: pulumi:pulumi:StackReference
    properties:
      name: ${fleetStack}
outputs:
  hosts: ${fleet.outputs["hosts"]}
  key: ${fleet.outputs["sshPrivateKey"]}
