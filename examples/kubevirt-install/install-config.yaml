apiVersion: v1
baseDomain: example.com
metadata: { name: demo }
platform: { none: {} }
controlPlane: { name: master, replicas: 3 }
compute: [{ name: worker, replicas: 0 }] # the cluster makes no workers of its own
networking:
  networkType: OVNKubernetes
  machineNetwork: [{ cidr: 10.128.0.0/14 }] # the host's pod range, where the VMs get their addresses
  clusterNetwork: [{ cidr: 10.132.0.0/14, hostPrefix: 23 }]
  serviceNetwork: [172.31.0.0/16]
pullSecret: "{}" # put yours here
sshKey: "" # and your public key
