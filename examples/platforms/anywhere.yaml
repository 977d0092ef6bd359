# yaml-language-server: $schema=../../schema/fleet.json
kind: fleet
platform: [kubevirt, aws] # or --platform kubevirt,aws
noRoomGrace: 5s # how long to wait for room before the next platform is tried
defaults: { os: ubuntu-24.04, cpu: 2, memory: 4Gi }
machines: { db: { groups: [postgres] }, app: { count: 2 } }
