"""A request to AWS, and a refusal of it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from moto.ec2.models import EC2Backend, ec2_backends
from moto.iam.models import get_account_id_from
from werkzeug.datastructures import Headers
from werkzeug.wrappers import Response

SIGNATURE = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/")


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Headers
    body: bytes
    """What moto gets, so a mending may change it."""

    @cached_property
    def _scope(self) -> tuple[str, ...]:
        signature = SIGNATURE.search(self.headers.get("Authorization", ""))
        return signature.groups() if signature else ("", "us-east-1", "sts" if self.params else "s3")

    @property
    def account(self) -> str:
        return str(get_account_id_from(self._scope[0]))

    @property
    def region(self) -> str:
        return self._scope[1]

    @property
    def service(self) -> str:
        """As in IAM's actions, such as ec2 or elasticloadbalancing."""
        return self._scope[2]

    @cached_property
    def params(self) -> dict[str, str]:
        """The form of EC2, ELB, IAM or STS, with keys such as TagSpecification.1.Tag.1.Key."""
        is_form = self.headers.get("Content-Type", "").startswith("application/x-www-form-urlencoded")
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True)) if is_form else {}

    @property
    def action(self) -> str:
        """Empty for S3, Route 53 and EFS, which go by the method and the path."""
        return self.params.get("Action") or self.headers.get("X-Amz-Target", "").split(".")[-1]

    @property
    def ec2(self) -> EC2Backend:
        """moto's model of EC2 in this account and region."""
        return ec2_backends[self.account][self.region]


@dataclass
class Refusal(Exception):
    code: str
    message: str
    status: int = 400

    def answer(self, request: Request) -> Response:
        if request.service in ("ssm", "elasticfilesystem"):
            body = json.dumps({"__type": self.code, "ErrorCode": self.code, "Message": self.message})
            return Response(body, self.status, {"x-amzn-ErrorType": self.code}, "application/json")
        error = f"<Error><Code>{self.code}</Code><Message>{escape(self.message)}</Message></Error>"
        forms = {"ec2": "<Response><Errors>{}</Errors></Response>", "s3": "{}"}
        body = forms.get(request.service, "<ErrorResponse>{}</ErrorResponse>").format(error)
        return Response(body, self.status, mimetype="text/xml")
