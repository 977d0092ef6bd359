"""Who may read and write an object. moto denies to everyone what a bucket's policy denies under a condition."""

import json
from fnmatch import fnmatchcase
from typing import Any

from api import SIGNATURE, Refusal, Request
from moto.iam.access_control import PermissionResult
from moto.iam.models import iam_backends
from moto.s3.models import FakeBucket, s3_backends
from moto.sts.models import sts_backends

Statement = dict[str, Any]

ACTIONS = {"GET": "s3:GetObject", "HEAD": "s3:GetObject", "PUT": "s3:PutObject", "DELETE": "s3:DeleteObject"}


def refuse(request: Request) -> None:
    """The sandbox's own login may do all that is not denied. A role may do what its inline policies allow."""
    name, _, key = request.path.lstrip("/").partition("/")
    bucket = s3_backends[request.account]["aws"].buckets.get(name) if request.service == "s3" else None
    if not bucket or not key or request.method not in ACTIONS:
        return
    role = role_of(request)
    # The sandbox's plain HTTP on loopback stands for AWS's HTTPS.
    context = {"aws:PrincipalArn": role or "", "aws:SecureTransport": "true"}
    own = iam_backends[request.account]["aws"].get_role_by_arn(role).policies.values() if role else []
    effects = {
        statement["Effect"]
        for policy in filter(None, [bucket.policy, *own])
        for statement in json.loads(policy)["Statement"]
        if applies(statement, ACTIONS[request.method], f"arn:aws:s3:::{name}/{key}", context)
    }
    if "Deny" in effects or (role and "Allow" not in effects):
        raise Refusal("AccessDenied", "Access Denied", 403)


def role_of(request: Request) -> str | None:
    signature = SIGNATURE.search(request.headers.get("Authorization", ""))
    session = signature and sts_backends[request.account]["aws"].get_assumed_role_from_access_key(signature[1])
    return session.role_arn if session else None


def matches(value: str, patterns: str | list[str]) -> bool:
    return any(fnmatchcase(value, it) for it in ([patterns] if isinstance(patterns, str) else patterns))


def applies(statement: Statement, action: str, resource: str, context: dict[str, str]) -> bool:
    conditions = (
        matches(context.get(key, ""), wanted) != ("Not" in operator)
        for operator, keys in statement.get("Condition", {}).items()
        for key, wanted in keys.items()
    )
    return matches(action, statement["Action"]) and matches(resource, statement["Resource"]) and all(conditions)


def install() -> None:
    FakeBucket.get_permission = lambda _bucket, _action, _resource: PermissionResult.NEUTRAL
