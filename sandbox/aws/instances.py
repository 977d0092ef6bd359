"""What EC2 does for an instance, and moto does not."""

from itertools import count

import guests
from moto.core.responses import ActionResult, EmptyResult
from moto.core.types import Base64EncodedString
from moto.core.utils import utcnow
from moto.ec2.models import elastic_ip_addresses, elastic_network_interfaces
from moto.ec2.models.instances import Instance, InstanceState, Reservation
from moto.ec2.models.spot_requests import SpotInstanceRequest
from moto.ec2.responses import EC2Response
from moto.ec2.utils import random_spot_request_id

numbers = count()
run_instances, reboot_instances = EC2Response.run_instances, EC2Response.reboot_instances
modify_instance_attribute, terminate = EC2Response.modify_instance_attribute, Instance.terminate


def next_public_address() -> str:
    number = next(numbers)
    return f"127.64.{number // 250}.{number % 250 + 1}"


def run_once(self: EC2Response) -> ActionResult:
    """A request that is sent again with its client token gets the same instances."""
    token = self._get_param("ClientToken")
    for earlier in self.ec2_backend.reservations.values():
        if token and any(instance.client_token == token for instance in earlier.instances):
            return ActionResult(earlier)
    result = run_instances(self)
    reservation: Reservation = result.result
    for instance in reservation.instances:
        instance.nics[0].add_tags(self._parse_tag_specification().get("network-interface", {}))
        instance.nics[0].delete_on_termination = not self._get_param("NetworkInterfaces", [{}])[0].get(
            "NetworkInterfaceId"
        )
        # moto shows the groups that were given with an interface only there.
        instance.security_groups = list(instance.nics[0].group_set)
        if instance.lifecycle == "spot":
            add_spot_request(instance)
    return result


def add_spot_request(instance: Instance) -> None:
    """The provider reads an instance's market from its request. moto's constructor would launch another instance."""
    request = SpotInstanceRequest.__new__(SpotInstanceRequest)
    request.__dict__.update(
        ec2_backend=instance.ec2_backend,
        id=random_spot_request_id(),
        instance=instance,
        state="active",
        type="one-time",
        price=None,
        instance_interruption_behaviour="terminate",
        _status_code="fulfilled",
        status_message="",
    )
    instance.ec2_backend.spot_instance_requests[request.id] = request
    instance.spot_instance_request_id = request.id
    instance.instance_initiated_shutdown_behavior = "terminate"


def modify(self: EC2Response) -> ActionResult:
    """moto would take this attribute for an empty list of security groups."""
    behavior = self._get_param("InstanceInitiatedShutdownBehavior.Value")
    if not behavior:
        return modify_instance_attribute(self)
    self.ec2_backend.get_instance(self._get_param("InstanceId")).instance_initiated_shutdown_behavior = behavior
    return EmptyResult()


def terminate_once(self: Instance) -> InstanceState:
    """moto would delete the interface of a terminated instance a second time."""
    return self.instance_state if self.state == "terminated" else terminate(self)


def reboot(self: EC2Response) -> ActionResult:
    result = reboot_instances(self)
    for instance_id in self._get_param("InstanceIds", []):
        guests.ask("/reboot", {"id": instance_id})
    return result


def console_output(self: EC2Response) -> ActionResult:
    instance = self.ec2_backend.get_instance(self._get_param("InstanceId"))
    output = Base64EncodedString.from_raw_string(guests.ask("/console", {"id": instance.id}))
    return ActionResult({"InstanceId": instance.id, "Timestamp": utcnow(), "Output": output})


def end(instance: Instance, how: str) -> None:
    """`how` is vanish, or power-off from inside the guest."""
    if how == "vanish" or instance.instance_initiated_shutdown_behavior == "terminate":
        instance.ec2_backend.terminate_instances([instance.id])
    else:
        instance.stop()


def install() -> None:
    # moto's automatic public addresses are real ones, and its elastic ones may be 127.0.0.1.
    elastic_network_interfaces.random_public_ip = next_public_address
    elastic_ip_addresses.random_ip = next_public_address
    EC2Response.run_instances = run_once
    Instance.terminate = terminate_once
    EC2Response.reboot_instances = reboot
    EC2Response.modify_instance_attribute = modify
    EC2Response.get_console_output = console_output
