import os
from wsgiref.types import WSGIApplication

from processes import manage

DATABASES = ["keystone"]


def migrate() -> None:
    owner = [f"--keystone-user={os.getuid()}", f"--keystone-group={os.getgid()}"]
    manage("keystone", "keystone.conf", ["db_sync"], ["fernet_setup", *owner], ["bootstrap"])


def application() -> WSGIApplication:
    from keystone.server.wsgi import initialize_public_application

    return initialize_public_application()
