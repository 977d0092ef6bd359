apiVersion: operator.openshift.io/v1
kind: Network
metadata: { name: cluster }
spec:
  defaultNetwork:
    type: OVNKubernetes
    ovnKubernetesConfig:
      genevePort: 9880
      v4InternalSubnet: 100.66.0.0/16 # the join range
