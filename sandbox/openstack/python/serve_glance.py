from wsgiref.types import WSGIApplication

from processes import manage

DATABASES = ["glance"]


def migrate() -> None:
    manage("glance", "glance-api.conf", ["db_sync"])


def application() -> WSGIApplication:
    from glance.common.wsgi_app import init_app

    return init_app()
