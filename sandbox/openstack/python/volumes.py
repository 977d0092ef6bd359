"""A stand-in for Cinder, with the calls by which Nova makes a server's volumes and deletes them with it."""

import json
from collections.abc import Iterable
from uuid import uuid4
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from nova import exception

Record = dict[str, object]

VOLUMES: dict[str, Record] = {}
# From an attachment's id to its volume's.
ATTACHMENTS: dict[str, str] = {}
QUOTA_GIB = 1000


class Volumes:
    def create(self, _context: object, size: int, *_args: object, image_id: str | None = None, **_: object) -> Record:
        if size + sum(volume["size"] for volume in VOLUMES.values()) > QUOTA_GIB:
            raise exception.OverQuota(
                "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota."
            )
        volume_id = str(uuid4())
        VOLUMES[volume_id] = {"id": volume_id, "size": size, "image_id": image_id, "status": "available"}
        return VOLUMES[volume_id]

    def get(self, _context: object, volume_id: str, **_: object) -> Record:
        if volume_id not in VOLUMES:
            raise exception.VolumeNotFound(volume_id=volume_id)
        return VOLUMES[volume_id]

    def delete(self, context: object, volume_id: str) -> None:
        if volume_id in ATTACHMENTS.values():
            raise exception.InvalidInput(reason="Volume must not be attached")
        del VOLUMES[self.get(context, volume_id)["id"]]

    def check_availability_zone(self, *_args: object, **_: object) -> None:
        """The sandbox has one zone."""

    def attachment_create(self, _context: object, volume_id: str, *_args: object, **_: object) -> Record:
        attachment_id = str(uuid4())
        ATTACHMENTS[attachment_id] = volume_id
        return {"id": attachment_id}

    def attachment_update(self, *_args: object) -> Record:
        return {"connection_info": {"driver_volume_type": "fake", "data": {}}}

    def attachment_complete(self, _context: object, attachment_id: str) -> None:
        VOLUMES[ATTACHMENTS[attachment_id]]["status"] = "in-use"

    def attachment_delete(self, _context: object, attachment_id: str) -> None:
        if attachment_id not in ATTACHMENTS:
            raise exception.VolumeAttachmentNotFound(attachment_id=attachment_id)
        VOLUMES[ATTACHMENTS.pop(attachment_id)]["status"] = "available"


def factory(_settings: object) -> WSGIApplication:
    """Cinder's API, of which there is only the list of volumes."""

    def application(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) != ("GET", "/v3/volumes/detail"):
            respond("501 Not Implemented", [])
            return []
        respond("200 OK", [("content-type", "application/json")])
        return [json.dumps({"volumes": list(VOLUMES.values())}).encode()]

    return application
