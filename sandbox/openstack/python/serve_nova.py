import sqlite3
from wsgiref.types import WSGIApplication

from processes import manage, run

DATABASES = ["nova-api", "cell0", "cell1"]


def migrate() -> None:
    manage("nova", "nova.conf", ["api_db", "sync"], ["db", "sync", "--local_cell"])
    # Servers that found no host are kept in a cell of their own.
    run(lambda: sqlite3.connect("data/cell1.db").backup(sqlite3.connect("data/cell0.db")))
    cell0 = ["cell_v2", "map_cell0", "--database_connection=sqlite:///data/cell0.db"]
    manage("nova", "nova.conf", cell0, ["cell_v2", "create_cell", "--name=cell1"])


def application() -> WSGIApplication:
    from nova import config, objects
    from nova.api import wsgi
    from oslo_config import cfg
    from oslo_log import log

    objects.register_all()
    config.parse_args(["nova", "--config-file", "nova.conf"])
    log.setup(cfg.CONF, "nova")
    if cfg.CONF.compute_driver:
        import compute_node

        compute_node.start()
    return wsgi.Loader().load_app("osapi_compute")
