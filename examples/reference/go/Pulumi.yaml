name: uses-fleet
runtime: go
config:
  fleetStack: { type: string, default: organization/muster/dev }
