"""What AWS refuses of a cluster's balancers, and what keeps a subnet or a security group from being deleted."""

from secrets import token_hex

from api import Refusal, Request
from moto.core.responses import ActionResult
from moto.ec2.models.nat_gateways import NatGateway, NatGatewayBackend
from moto.ec2.responses import EC2Response
from moto.efs.models import efs_backends
from moto.elb.models import elb_backends
from moto.elbv2.models import ELBv2Backend, FakeLoadBalancer, elbv2_backends
from refusals import require_unused

create_balancer, create_dhcp_options = FakeLoadBalancer.__init__, EC2Response.create_dhcp_options
delete_nat_gateway = NatGatewayBackend.delete_nat_gateway
delete_target_group = ELBv2Backend.delete_target_group


def refuse(request: Request) -> None:
    check = CHECKS.get(request.action)
    if check:
        check(request)


def check_name(request: Request) -> None:
    name = request.params.get("Name", "")
    if len(name) > 32:
        raise Refusal("ValidationError", f"The name '{name}' cannot be longer than '32' characters")


def check_balancer(request: Request) -> None:
    check_name(request)
    ids = [value for key, value in request.params.items() if key.startswith("Subnets.member.")]
    subnets = [subnet for subnet in request.ec2.describe_subnets() if subnet.id in ids]
    if len({subnet.availability_zone for subnet in subnets}) < len(subnets):
        raise Refusal("InvalidConfigurationRequest", "A load balancer cannot have two subnets in one zone")
    connected = [gateway.vpc.id for gateway in request.ec2.internet_gateways.values() if gateway.vpc]
    if subnets and request.params.get("Scheme") != "internal" and subnets[0].vpc_id not in connected:
        raise Refusal("InvalidSubnet", f"VPC {subnets[0].vpc_id} has no internet gateway")


def check_subnet_unused(request: Request) -> None:
    subnet, account, region = request.params["SubnetId"], request.account, request.region
    used = [
        *(it.subnet_id for it in request.ec2.nat_gateways.values() if it.state != "deleted"),
        *(it for balancer in elb_backends[account][region].load_balancers.values() for it in balancer.subnets),
        *(it.id for balancer in elbv2_backends[account][region].load_balancers.values() for it in balancer.subnets),
        *(it.subnet_id for it in efs_backends[account][region].mount_targets_by_id.values()),
    ]
    require_unused(subnet, [it for it in used if it == subnet])


def check_group_unused(request: Request) -> None:
    group = request.params.get("GroupId", "")
    balancers = elb_backends[request.account][request.region].load_balancers.values()
    others = [it for it in request.ec2.describe_security_groups() if it.id != group]
    used = [
        *(it for balancer in balancers for it in balancer.security_groups or []),
        *(rule.source_group.get("GroupId") for it in others for rule in it.ingress_rules + it.egress_rules),
    ]
    require_unused(group, [it for it in used if it == group])


def check_dhcp_options_exist(request: Request) -> None:
    """moto's code for this lacks an s, and the provider's delete does not take that one for "gone already"."""
    options = request.params.get("DhcpOptionsId", "")
    if options not in request.ec2.dhcp_options_sets:
        raise Refusal("InvalidDhcpOptionsID.NotFound", f"The dhcpOptions ID '{options}' does not exist")


def create_with_own_name(balancer: FakeLoadBalancer, **settings: object) -> None:
    """AWS never gives out a DNS name twice, and moto makes it from the balancer's name alone."""
    create_balancer(balancer, **settings)
    balancer.dns_name = balancer.dns_name.replace("-1.", f"-{token_hex(8)}.", 1)


def create_tagged_dhcp_options(self: EC2Response) -> ActionResult:
    """moto drops the tags that they are created with."""
    result = create_dhcp_options(self)
    result.result["DhcpOptions"].add_tags(self._parse_tag_specification().get("dhcp-options", {}))
    return result


def delete_and_free_address(ec2: NatGatewayBackend, nat_gateway_id: str) -> NatGateway:
    """moto leaves the elastic IP associated, so that no other gateway could have it."""
    gateway = delete_nat_gateway(ec2, nat_gateway_id)
    for address in ec2.addresses:
        if address.eni is gateway._eni:
            ec2.disassociate_address(association_id=address.association_id)
    return gateway


def delete_unless_gone(backend: ELBv2Backend, arn: str) -> None:
    """AWS's API has no error for deleting a target group that is gone, and the provider expects none."""
    if arn in backend.target_groups:
        delete_target_group(backend, arn)


def install() -> None:
    ELBv2Backend.delete_target_group = delete_unless_gone
    NatGatewayBackend.delete_nat_gateway = delete_and_free_address
    EC2Response.create_dhcp_options = create_tagged_dhcp_options
    FakeLoadBalancer.__init__ = create_with_own_name


CHECKS = {
    "CreateLoadBalancer": check_balancer,
    "CreateTargetGroup": check_name,
    "DeleteDhcpOptions": check_dhcp_options_exist,
    "DeleteSubnet": check_subnet_unused,
    "DeleteSecurityGroup": check_group_unused,
}
