from wsgiref.types import WSGIApplication

from processes import manage

DATABASES = ["placement"]


def migrate() -> None:
    manage("placement", "placement.conf", ["db", "sync"])


def application() -> WSGIApplication:
    from placement.wsgi import init_application

    return init_application()
