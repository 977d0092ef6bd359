"""moto on a free loopback port, which it prints. Each request is mended, checked and logged on its way there."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any

import cluster
import guests
import images
import instances
import refusals
from api import Refusal, Request
from moto.ec2.models import ec2_backends
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.datastructures import EnvironHeaders
from werkzeug.serving import make_server
from werkzeug.wrappers import Request as WebRequest
from werkzeug.wrappers import Response

Environ = dict[str, Any]

LOGGED_BODY = 20_000
NEW_BUCKET_TAGS = re.compile(rb"(?:<\?xml[^>]*>)?<CreateBucketConfiguration.*(<Tags>(.*)</Tags>)")
moto = DomainDispatcherApplication(create_backend_app)
# moto's models are not made for threads.
lock = Lock()
seeded: set[tuple[str, str]] = set()


def send(environ: Environ, body: bytes, **changes: str) -> Response:
    changed = {**environ, **changes, "wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    changed.pop("werkzeug.request", None)
    return Response.from_app(moto, changed, buffered=True)


def send_mended(environ: Environ, request: Request) -> Response:
    body = request.body
    # For AWS a zone with a VPC is private, and moto needs to be told.
    if request.service == "route53" and b"<CreateHostedZoneRequest" in body and b"<VPC>" in body:
        body = re.sub(b"<PrivateZone>.*?</PrivateZone>", b"", body)
        body = body.replace(b"<HostedZoneConfig>", b"<HostedZoneConfig><PrivateZone>true</PrivateZone>")
    tags = NEW_BUCKET_TAGS.match(body) if request.service == "s3" else None
    if not tags:
        return send(environ, body)
    # moto drops the tags that a bucket is created with.
    response = send(environ, body.replace(tags[1], b"") if b"<LocationConstraint>" in body else b"")
    if response.status_code == 200:
        send(environ, b"<Tagging><TagSet>" + tags[2] + b"</TagSet></Tagging>", QUERY_STRING="tagging")
    return response


def answer(environ: Environ, request: Request) -> Response:
    if request.service in ("ec2", "ssm", "route53") and (request.account, request.region) not in seeded:
        seeded.add((request.account, request.region))
        images.seed(request.ec2)
        cluster.seed(request.account, request.region)
    try:
        refusals.refuse(request)
        cluster.refuse(request)
    except Refusal as refusal:
        return refusal.answer(request)
    response = send_mended(environ, request)
    if request.service == "ec2" and not request.action.startswith(("Describe", "Get")):
        guests.report(request.ec2)
    return response


def log(request: Request, status: int) -> None:
    entry = {
        name: getattr(request, name) for name in ("service", "region", "action", "method", "path", "query", "params")
    }
    headers = {name.lower(): value for name, value in request.headers if name.lower().startswith("x-amz-")}
    headers.pop("x-amz-security-token", None)
    body = "" if request.params else request.body[:LOGGED_BODY].decode(errors="replace")
    with Path(os.environ["REQUEST_LOG"]).open("a", encoding="utf-8") as file:
        print(json.dumps({**entry, "headers": headers, "body": body, "status": status}), file=file)


def end_instance(order: dict[str, str]) -> Response:
    ec2 = ec2_backends[order["account"]][order["region"]]
    instances.end(ec2.get_instance(order["id"]), order["how"])
    guests.report(ec2)
    return Response()


def application(environ: Environ, start_response: Callable[..., Any]) -> Iterable[bytes]:
    web = WebRequest(environ)
    request = Request(web.method, web.path, web.query_string.decode(), EnvironHeaders(environ), web.get_data())
    with lock:
        if request.method == "CONNECT":
            response = Response("The sandbox reaches no other host.", 403)
        elif request.path == "/_sandbox/end":
            response = end_instance(json.loads(request.body))
        else:
            response = answer(environ, request)
            log(request, response.status_code)
    # The answer to HEAD has a length and no body, which a Response would set right.
    start_response(response.status, response.headers.to_wsgi_list())
    return [response.get_data()]


instances.install()
logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, application, threaded=True)
print(server.server_port, flush=True)
server.serve_forever()
