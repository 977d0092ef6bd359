"""Route 53's rules for records and private zones, on which the proof of a record's owner rests."""

import re
from xml.etree import ElementTree

from api import Refusal, Request
from moto.route53.models import ChangeList, FakeZone, RecordSet, route53_backends

BASE_ZONE, BASE_ZONE_ID = "example.com.", "Z0SANDBOXEXAMPLECOM"


def seed(account: str) -> None:
    """The id is the same in every sandbox, because the example's assets name it."""
    backend = route53_backends[account]["aws"]
    if BASE_ZONE_ID not in backend.zones:
        zone = backend.zones.pop(backend.create_hosted_zone(BASE_ZONE, private_zone=False).resource_id)
        zone.resource_id = BASE_ZONE_ID
        backend.zones[BASE_ZONE_ID] = zone


def refuse(request: Request) -> None:
    if request.service != "route53" or request.method != "POST":
        return
    zones = route53_backends[request.account]["aws"].zones
    changed = re.search(r"/hostedzone/(\w+)/rrset", request.path)
    if changed and changed[1] in zones:
        # Route 53 gives names back in lower case, with a final dot, and with * in octal.
        request.body = re.sub(rb"(?<=Name>)[^<]+(?=</(DNS)?Name>)", lambda it: as_stored(it[0]), request.body)
        check_changes(zones[changed[1]], ElementTree.fromstring(request.body))
    elif request.path.endswith("/hostedzone"):
        check_new_zone(list(zones.values()), ElementTree.fromstring(request.body))


def as_stored(name: bytes) -> bytes:
    return name.lower().replace(b"*", rb"\052").removesuffix(b".") + b"."


def values_of(record: RecordSet) -> list[str]:
    return [record.alias_target["DNSName"]] if record.alias_target else sorted(map(str, record.records))


def check_changes(zone: FakeZone, batch: ElementTree.Element) -> None:
    records = {(record.name, record.type): values_of(record) for record in zone.rrsets}
    for change in batch.iterfind(".//{*}Change"):
        action, name, kind = (change.findtext(f".//{{*}}{tag}", "") for tag in ("Action", "Name", "Type"))
        values = sorted(it.text or "" for tag in ("DNSName", "Value") for it in change.iterfind(f".//{{*}}{tag}"))
        subject = f"Tried to {action.lower()} resource record set [name='{name}', type='{kind}']"
        if action == "DELETE":
            if records.pop((name, kind), None) != values:
                raise Refusal("InvalidChangeBatch", f"{subject} but it was not found with these values")
            continue
        if action == "CREATE" and (name, kind) in records:
            raise Refusal("InvalidChangeBatch", f"{subject} but it already exists")
        if any(other == name and (other_kind == "CNAME") != (kind == "CNAME") for other, other_kind in records):
            raise Refusal("InvalidChangeBatch", f"{subject} but it conflicts with a record of the same name")
        records[name, kind] = values


def check_new_zone(zones: list[FakeZone], wanted: ElementTree.Element) -> None:
    name, vpc = wanted.findtext("{*}Name", "").rstrip("."), wanted.findtext(".//{*}VPCId")
    if vpc and any(zone.name.rstrip(".") == name and vpc in [it.get("vpc_id") for it in zone.vpcs] for zone in zones):
        raise Refusal("ConflictingDomainExists", f"The VPC {vpc} already has a hosted zone named {name}.")


def install() -> None:
    # moto holds a change against its journal of earlier ones. check_changes holds it against the zone as it is now.
    ChangeList.__contains__ = lambda _journal, _change: False
    ChangeList.has_insert_or_update = lambda _journal, _record: True
