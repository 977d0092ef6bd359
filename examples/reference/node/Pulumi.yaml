name: uses-fleet
runtime: { name: nodejs, options: { typescript: false } }
config:
  fleetStack: { type: string, default: organization/muster/dev }
