"""Tells the sandbox which VMs run and where they can be reached, so that their guests answer SSH."""

import json
import os
from http.client import HTTPConnection
from typing import Any

from moto.ec2.models import EC2Backend
from moto.ec2.models.instances import Instance
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.models.subnets import Subnet

reported: dict[str, dict[str, Any]] = {}


def ask(path: str, question: dict[str, Any]) -> str:
    connection = HTTPConnection("127.0.0.1", int(os.environ["SANDBOX_PORT"]))
    try:
        connection.request("POST", path, json.dumps(question))
        response = connection.getresponse()
        answer = response.read().decode()
    finally:
        connection.close()
    if response.status != 200:
        raise RuntimeError(answer)
    return answer


def name_of(tags: dict[str, str]) -> dict[str, str | None]:
    return {"fleet": tags.get("muster-fleet"), "host": tags.get("muster-host", tags.get("Name"))}


def report(ec2: EC2Backend) -> None:
    """Only a fleet's VMs have guests."""
    for instance in ec2.all_instances():
        if reported.get(instance.id, {}).get("state") == "terminated":
            continue
        tags = {tag["key"]: tag["value"] for tag in instance.get_tags()}
        now = {"state": instance.state, "addresses": addresses_of(instance) if instance.is_running() else []}
        if "muster-fleet" not in tags or reported.get(instance.id) == now:
            continue
        reported[instance.id] = now
        place = {"id": instance.id, "account": ec2.account_id, "region": ec2.region_name}
        ask("/instance", {**now, **place, **name_of(tags), "userData": str(instance.user_data or "")})


def addresses_of(instance: Instance) -> list[str]:
    """A group must open the SSH port, to whichever range, and a public address needs a route to a gateway."""
    ports = (22, int(os.environ["SSH_PORT"]))
    rules = [rule for group in instance.nics[0].group_set for rule in group.ingress_rules if rule.ip_range]
    if not any(opens(rule, port) for rule in rules for port in ports):
        return []
    is_public = instance.public_ip and has_gateway(instance.ec2_backend, instance.nics[0].subnet)
    return [*([instance.public_ip] if is_public else []), instance.private_ip]


def opens(rule: SecurityGroupRule, port: int) -> bool:
    return bool(
        rule.ip_protocol == "-1" or (rule.ip_protocol in ("tcp", "6") and rule.from_port <= port <= rule.to_port)
    )


def has_gateway(ec2: EC2Backend, subnet: Subnet) -> bool:
    # moto's default VPC lacks the gateway that AWS's has.
    if ec2.get_vpc(subnet.vpc_id).is_default:
        return True
    tables = [table for table in ec2.route_tables.values() if table.vpc_id == subnet.vpc_id]
    own = [table for table in tables if subnet.id in table._associations.values()]
    table = (own or [table for table in tables if table.main_association_id])[0]
    return any(getattr(route.gateway, "id", "").startswith("igw-") for route in table._routes.values())
