name: muster
runtime:
  name: nodejs
  options: { typescript: false, nodeargs: -r @muster-ci/muster/preload }
main: index.js
plugins:
  providers: [{ name: pulumi-nodejs, path: node_modules/@muster-ci/muster/plugins }]
options:
  refresh: always
config:
  muster:spec: { value: fleet.yaml }
