# The outline of a release's kubevirt-operator.yaml: enough for the sandbox's stand-in, and of no use elsewhere.
apiVersion: v1
kind: Namespace
metadata:
  name: kubevirt
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kubevirts.kubevirt.io
spec:
  group: kubevirt.io
  scope: Namespaced
  names: { kind: KubeVirt, plural: kubevirts }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: virt-operator
  namespace: kubevirt
spec:
  selector:
    matchLabels: { kubevirt.io: virt-operator }
  template:
    metadata:
      labels: { kubevirt.io: virt-operator }
    spec:
      containers:
        - { name: virt-operator, image: registry.example.org/virt-operator:1 }
