# The same resources as muster makes. Its work is a little lighter: it has one tag, and makes no keys.
# Its servers have a config drive too, so they do not wait for the router.
terraform {
  required_providers {
    openstack = { source = "registry.terraform.io/terraform-provider-openstack/openstack" }
  }
}

variable "size" { type = number }

provider "openstack" { cloud = "sandbox" }

locals { tags = ["fleet=bench"] }

data "openstack_images_image_v2" "ubuntu" {
  properties  = { os_distro = "ubuntu", os_version = "24.04" }
  most_recent = true
}

data "openstack_compute_flavor_v2" "medium" { name = "s1.medium" }

data "openstack_networking_network_v2" "public" { external = true }

resource "openstack_networking_network_v2" "fleet" {
  name = "bench"
  tags = local.tags
}

resource "openstack_networking_subnet_v2" "fleet" {
  name       = "bench"
  network_id = openstack_networking_network_v2.fleet.id
  cidr       = "192.168.208.0/20"
  tags       = local.tags
}

resource "openstack_networking_router_v2" "fleet" {
  name                = "bench"
  external_network_id = data.openstack_networking_network_v2.public.id
  tags                = local.tags
}

resource "openstack_networking_router_interface_v2" "fleet" {
  router_id = openstack_networking_router_v2.fleet.id
  subnet_id = openstack_networking_subnet_v2.fleet.id
}

resource "openstack_networking_secgroup_v2" "fleet" {
  name = "bench"
  tags = local.tags
}

resource "openstack_networking_secgroup_rule_v2" "hosts" {
  security_group_id = openstack_networking_secgroup_v2.fleet.id
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_group_id   = openstack_networking_secgroup_v2.fleet.id
}

resource "openstack_networking_secgroup_rule_v2" "ssh" {
  security_group_id = openstack_networking_secgroup_v2.fleet.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = 22
  port_range_max    = 22
  remote_ip_prefix  = "127.0.0.0/8"
}

resource "openstack_networking_port_v2" "vm" {
  count              = var.size
  name               = "vm-${count.index}"
  network_id         = openstack_networking_network_v2.fleet.id
  security_group_ids = [openstack_networking_secgroup_v2.fleet.id]
  tags               = local.tags
  fixed_ip { subnet_id = openstack_networking_subnet_v2.fleet.id }
}

resource "openstack_networking_floatingip_v2" "vm" {
  count      = var.size
  pool       = data.openstack_networking_network_v2.public.name
  port_id    = openstack_networking_port_v2.vm[count.index].id
  tags       = local.tags
  depends_on = [openstack_networking_router_interface_v2.fleet]
}

resource "openstack_compute_instance_v2" "vm" {
  count      = var.size
  name       = "vm-${count.index}"
  image_id   = data.openstack_images_image_v2.ubuntu.id
  flavor_id  = data.openstack_compute_flavor_v2.medium.id
  user_data  = "#cloud-config\nhostname: vm-${count.index}\n"
  metadata   = { muster-host = "vm-${count.index}" }
  tags       = local.tags

  config_drive = true
  network { port = openstack_networking_port_v2.vm[count.index].id }
}

output "inventory" {
  value = {
    all = {
      hosts = {
        for i, vm in openstack_compute_instance_v2.vm :
        vm.name => { ansible_host = openstack_networking_floatingip_v2.vm[i].address }
      }
    }
  }
}
