terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

locals {
  vmis = { for vmi in jsondecode(file("vmis.json")).items : vmi.metadata.name => vmi }
}

resource "kubernetes_manifest" "vmi" {
  for_each = local.vmis
  manifest = each.value
  # KubeVirt adds to all of these.
  computed_fields = ["metadata.labels", "metadata.annotations", "metadata.finalizers", "spec"]

  wait {
    fields = { "status.interfaces[0].ipAddress" = "^\\d+(\\.\\d+){3}$" }
  }
}

# The resource keeps no status, so one list reads the addresses.
data "kubernetes_resources" "vmis" {
  api_version = "kubevirt.io/v1"
  kind        = "VirtualMachineInstance"
  namespace   = values(local.vmis)[0].metadata.namespace
  depends_on  = [kubernetes_manifest.vmi]
}

output "inventory" {
  value = {
    all = {
      hosts = {
        for vmi in data.kubernetes_resources.vmis.objects :
        vmi.metadata.name => { ansible_host = vmi.status.interfaces[0].ipAddress }
      }
    }
  }
}
