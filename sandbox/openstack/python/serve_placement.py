from wsgiref.types import WSGIApplication

from processes import manage, one_at_a_time

DATABASES = ["placement"]


def migrate() -> None:
    manage("placement", "placement.conf", ["db", "sync"])


def application() -> WSGIApplication:
    from placement.wsgi import init_application

    return one_at_a_time(init_application())
