name: uses-fleet
runtime: python
config:
  fleetStack: { type: string, default: organization/muster/dev }
