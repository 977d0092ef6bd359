"""What EC2 refuses and moto accepts, and what a VM's script has it refuse."""

import re
from base64 import b64decode

import guests
from api import Refusal, Request
from moto.ec2.models import EC2Backend
from moto.ec2.models.amis import Ami
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instance_types import INSTANCE_TYPE_OFFERINGS, INSTANCE_TYPES
from moto.ec2.models.subnets import Subnet

MAX_USER_DATA = 16384


def refuse(request: Request) -> None:
    check = CHECKS.get(request.action) if request.service == "ec2" else None
    if check:
        check(request.ec2, request.params)


def tags_in(params: dict[str, str]) -> dict[str, str]:
    keys = [key for key in params if re.fullmatch(r"TagSpecification\.\d+\.Tag\.\d+\.Key", key)]
    return {params[key]: params.get(key.removesuffix("Key") + "Value", "") for key in keys}


def check_launch(ec2: EC2Backend, params: dict[str, str]) -> None:
    tags, size = tags_in(params), params.get("InstanceType", "")
    if len(b64decode(params.get("UserData", ""))) > MAX_USER_DATA:
        raise Refusal("InvalidParameterValue", f"User data is limited to {MAX_USER_DATA} bytes")
    for key, value in tags.items():
        if len(value) > 256:
            raise Refusal("InvalidParameterValue", f"The value of the tag {key} is over 256 characters long")
        if params.get("MetadataOptions.InstanceMetadataTags") == "enabled" and not re.fullmatch(r"[\w+=,.:@-]+", key):
            raise Refusal("InvalidParameterValue", f"'{key}' is not a valid tag key for the instance metadata")
    image = ec2.amis.get(params.get("ImageId"))
    if image and size in INSTANCE_TYPES:
        check_image(image, size, params)
    subnet_id = params.get("SubnetId") or params.get("NetworkInterface.1.SubnetId")
    subnet = next((subnet for subnet in ec2.describe_subnets() if subnet.id == subnet_id), None)
    if subnet and size in INSTANCE_TYPES:
        check_zone(ec2.region_name, subnet.availability_zone, size)
    if subnet and "muster-fleet" in tags:
        check_reach(subnet, params)

    refusal = guests.ask("/refusal", guests.name_of(tags))
    if refusal == "noCapacity":
        raise Refusal("InsufficientInstanceCapacity", f"There is not sufficient {size} capacity in this zone.", 500)
    if refusal and "InstanceMarketOptions.MarketType" in params:
        raise Refusal("MaxSpotInstanceCountExceeded", "Max spot instance count exceeded")
    if refusal:
        raise Refusal("VcpuLimitExceeded", "You have requested more vCPU capacity than your current limit allows.")


def check_image(image: Ami, size: str, params: dict[str, str]) -> None:
    if image.architecture not in INSTANCE_TYPES[size]["ProcessorInfo"]["SupportedArchitectures"]:
        raise Refusal("InvalidParameterValue", f"The architecture of {size} is not the image's, {image.architecture}.")
    least = image.block_device_mappings[0]["Ebs"]["VolumeSize"]
    for key, device in list(params.items()):
        if key.endswith(".DeviceName") and device == image.root_device_name:
            given = int(params.get(key.replace("DeviceName", "Ebs.VolumeSize"), least))
            if given < least:
                raise Refusal("InvalidBlockDeviceMapping", f"Volume of size {given}GB is smaller than its snapshot.")


def check_zone(region: str, zone: str, size: str) -> None:
    offerings = INSTANCE_TYPE_OFFERINGS["availability-zone"].get(region, [])
    zones = [offering["Location"] for offering in offerings if offering["InstanceType"] == size]
    if zones and zone not in zones:
        raise Refusal("Unsupported", f"Your requested instance type ({size}) is not supported in {zone}.")


def check_reach(subnet: Subnet, params: dict[str, str]) -> None:
    """This one is the sandbox's own: muster would log in at the private address, which may be a real machine's."""
    wanted = params.get("NetworkInterface.1.AssociatePublicIpAddress", str(subnet.map_public_ip_on_launch))
    if wanted.lower() != "true" and not re.match(r"127\.[1-9]", subnet.cidr_block):
        raise Refusal(
            "InvalidParameterValue", "In the sandbox, a VM with no public address needs a subnet like 127.9.0.0/24."
        )


def live_interfaces(ec2: EC2Backend) -> list[NetworkInterface]:
    return [nic for it in ec2.all_instances() if it.state != "terminated" for nic in it.nics.values()]


def require_unused(name: str, users: list[object]) -> None:
    if users:
        raise Refusal("DependencyViolation", f"{name} has dependencies and cannot be deleted.")


def check_subnet_unused(ec2: EC2Backend, params: dict[str, str]) -> None:
    subnet = params["SubnetId"]
    require_unused(subnet, [nic for nic in live_interfaces(ec2) if nic.subnet.id == subnet])


def check_group_unused(ec2: EC2Backend, params: dict[str, str]) -> None:
    group = params.get("GroupId", "")
    require_unused(group, [it for nic in live_interfaces(ec2) for it in nic.group_set if it.id == group])


def check_vpc_unused(ec2: EC2Backend, params: dict[str, str]) -> None:
    vpc = params["VpcId"]
    require_unused(vpc, [group for group in ec2.groups.get(vpc, {}).values() if group.name != "default"])
    require_unused(vpc, [it for it in ec2.internet_gateways.values() if it.vpc and it.vpc.id == vpc])


def check_gateway_unused(ec2: EC2Backend, params: dict[str, str]) -> None:
    if any(nic.public_ip and nic.subnet.vpc_id == params["VpcId"] for nic in live_interfaces(ec2)):
        raise Refusal("DependencyViolation", f"Network {params['VpcId']} has some mapped public address(es).")


CHECKS = {
    "RunInstances": check_launch,
    "DeleteSubnet": check_subnet_unused,
    "DeleteSecurityGroup": check_group_unused,
    "DeleteVpc": check_vpc_unused,
    "DetachInternetGateway": check_gateway_unused,
}
