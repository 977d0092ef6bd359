"""What clusters need of the sandbox's AWS."""

from datetime import datetime

import cluster_buckets
import cluster_dns
import cluster_network
import images
from api import Request
from moto.ec2.models import ec2_backends

RED_HAT = "531415883065"


def seed(account: str, region: str) -> None:
    """Called before the first request to EC2, SSM or Route 53 in each account and region."""
    for architecture in images.ARCHITECTURES:
        name = f"rhcos-sandbox-{architecture}"
        images.add_image(ec2_backends[account][region], RED_HAT, name, architecture, datetime(2025, 9, 1))
    cluster_dns.seed(account)


def refuse(request: Request) -> None:
    for part in (cluster_buckets, cluster_dns, cluster_network):
        part.refuse(request)


cluster_buckets.install()
cluster_dns.install()
cluster_network.install()
