# Lets VMs clone the disks of another namespace, by sourceRef or source.pvc. KubeVirt asks for this right in the name of
# the VM's service account, not the job's. Apply it in the namespace that has the images, and bind it there:
#   kubectl -n os-images apply -f role-clone-source.yaml
#   kubectl -n os-images create rolebinding muster-ci --role=muster-clone-source --serviceaccount=ci:default
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster-clone-source
rules:
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes/source]
    verbs: [create]
