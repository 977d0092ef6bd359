name: muster
runtime:
  name: nodejs
  options: { typescript: false }
main: index.js
options:
  refresh: always
config:
  muster:spec: { value: fleet.yaml }
