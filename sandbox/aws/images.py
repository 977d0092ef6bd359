"""The images of muster's catalog, under the owners and names that their makers use."""

from datetime import datetime
from hashlib import sha256

from moto.ec2.models import EC2Backend
from moto.ec2.models.amis import Ami
from moto.ssm.models import Parameter, ssm_backends

UBUNTU, DEBIAN, FEDORA = "099720109477", "136693071363", "125523088429"
ALMALINUX, ROCKY = "764336703387", "792107900819"
NOBLE = "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-{deb}-server-{date}"

NAMES = [
    (UBUNTU, "ubuntu/images/hvm-ssd/ubuntu-jammy-22.04-{deb}-server-{date}"),
    (UBUNTU, NOBLE),
    *((DEBIAN, f"debian-{v}-{{deb}}-{{date}}-1") for v in (12, 13)),
    *((FEDORA, f"Fedora-Cloud-Base-AmazonEC2.{{rpm}}-{v}-{{date}}.0") for v in (42, 43)),
    *((FEDORA, f"CentOS Stream {v} {{rpm}} {{date}}") for v in (9, 10)),
    *((ALMALINUX, f"AlmaLinux OS {v}.1.{{date}} {{rpm}}") for v in (9, 10)),
    *((ROCKY, f"Rocky-{v}-EC2-Base-{v}.1-{{date}}.0.{{rpm}}") for v in (9, 10)),
]
ARCHITECTURES = {"x86_64": {"deb": "amd64", "rpm": "x86_64"}, "arm64": {"deb": "arm64", "rpm": "aarch64"}}
# The newest is neither the first nor the last, so that only a choice by date finds it.
DATES = [datetime(2025, 3, 1), datetime(2025, 9, 1), datetime(2025, 6, 1)]


def seed(ec2: EC2Backend) -> None:
    for architecture, words in ARCHITECTURES.items():
        for owner, pattern in NAMES:
            for date in DATES:
                name = pattern.format(date=f"{date:%Y%m%d}", **words)
                image_id = add_image(ec2, owner, name, architecture, date)
                if pattern == NOBLE and date == max(DATES):
                    path = f"/aws/service/canonical/ubuntu/server/24.04/stable/current/{words['deb']}"
                    publish(ec2, f"{path}/hvm/ebs-gp3/ami-id", image_id)


def add_image(ec2: EC2Backend, owner: str, name: str, architecture: str, date: datetime) -> str:
    """As on AWS, the id is another in each region."""
    image_id = "ami-" + sha256(f"{ec2.region_name} {name}".encode()).hexdigest()[:17]
    ec2.amis[image_id] = Ami(
        ec2,
        image_id,
        name=name,
        owner_id=owner,
        public=True,
        architecture=architecture,
        creation_date=date,
        virtualization_type="hvm",
        root_device_type="ebs",
        root_device_name="/dev/xvda" if owner == DEBIAN else "/dev/sda1",
        region_name=f"{ec2.region_name}a",
    )
    return image_id


def publish(ec2: EC2Backend, name: str, value: str) -> None:
    """PutParameter refuses names under /aws."""
    parameter = Parameter(ec2.account_id, name, value, "String", None, None, None, max(DATES), 1, "text")
    ssm_backends[ec2.account_id][ec2.region_name]._parameters[name].append(parameter)
