# Goes beside role.yaml, for the features named below. Leave out the rules of those that you do not use.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster-extended
rules:
  # virtualMachine, and clusters
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [get, list, watch, create, patch, delete]
  # Optional: muster restart of a virtualMachine.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachines/restart]
    verbs: [update]
  # addressBy: service, ssh.via: nodePort and clusters, and inventoryConfigMap
  - apiGroups: [""]
    resources: [services, configmaps]
    verbs: [get, list, watch, create, patch, delete]
  # playbook
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # clusters
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  # Optional: refuses a new disk whose name a DataVolume of someone else's has.
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [get]
