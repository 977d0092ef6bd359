"""What clusters need of the sandbox's AWS."""

from api import Refusal, Request


def seed(account: str, region: str) -> None:
    """Called before the first request to EC2, SSM or Route 53 in each account and region."""


def refuse(request: Request) -> None:
    if request.action in ("CreateLoadBalancer", "CreateTargetGroup") and len(request.params.get("Name", "")) > 32:
        raise Refusal("ValidationError", f"The name '{request.params['Name']}' cannot be longer than '32' characters")
