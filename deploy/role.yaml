# All that a fleet needs. Apply it in the fleet's namespace, and bind it to the account that your jobs run as:
#   kubectl -n ci apply -f role.yaml
#   kubectl -n ci create rolebinding muster --role=muster --serviceaccount=ci:default
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster
rules:
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get, list, watch, create, patch, delete]
  # Boot data. This opens every Secret in the namespace, so give CI fleets a namespace of their own.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, patch, delete]
  # Optional: SSH through the API server, for a machine that cannot reach the VMs' addresses.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/portforward]
    verbs: [get]
  # Optional: muster console, and muster restart of a throwaway VM.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/console]
    verbs: [get]
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/softreboot, virtualmachineinstances/reset]
    verbs: [update]
  # Optional: checks the owner pod before anything is created, and finds a failed VM's serial console.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Optional: a failed VM's events.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
