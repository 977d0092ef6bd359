"""Gives each service a process, since each takes oslo.config's one global object for its own."""

import gc
import importlib
import logging
import os
import socket
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import eventlet.wsgi
from oslo_utils import netutils
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from sqlalchemy.pool import QueuePool

# Eventlet's own waits for a process by asking a hundred times a second.
UNPATCHED_OS = eventlet.patcher.original("os")

# Imported once, before the processes part.
SHARED = [
    "jsonschema",
    "keystonemiddleware.auth_token",
    "oslo_db.sqlalchemy.enginefacade",
    "oslo_db.sqlalchemy.utils",
    "oslo_log.log",
    "oslo_messaging",
    "oslo_middleware",
    "oslo_policy.policy",
    "sqlalchemy.orm",
]


def main(migrate: bool, ports: dict[str, str]) -> None:
    # Listening first makes an early request wait for its service, so the services can start in any order.
    listeners = {name: listen(int(port)) for name, port in ports.items()}
    print("listening", flush=True)
    logging.disable(logging.WARNING)
    # Importing Nova would probe the machine's routes for its address.
    netutils.get_my_ipv4 = lambda: "127.0.0.1"
    # Without a pool, each transaction would open the database and parse its schema again.
    SQLiteDialect_pysqlite.get_pool_class = classmethod(lambda _class, _url: QueuePool)
    for module in SHARED:
        importlib.import_module(module)
    children = {fork(partial(serve, name, listener, migrate)): name for name, listener in listeners.items()}
    pid, _status = UNPATCHED_OS.wait()
    print(f"{children[pid]} has ended.", file=sys.stderr, flush=True)
    os._exit(1)


def listen(port: int) -> socket.socket:
    return eventlet.listen(("127.0.0.1", port), backlog=512, reuse_port=False)


def serve(name: str, listener: socket.socket, migrate: bool) -> None:
    sys.argv = [name]
    service = importlib.import_module(f"serve_{name}")
    if migrate:
        run(partial(create_databases, service.DATABASES))
        run(service.migrate)
    application = service.application()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    eventlet.wsgi.server(listener, application, log_output=False)


def one_at_a_time(application: WSGIApplication) -> WSGIApplication:
    """For a service that lets other requests run during a transaction. A second writer would find SQLite locked."""
    turn = threading.Lock()

    def in_turn(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        with turn:
            return list(application(environ, respond))

    return in_turn


def create_databases(names: list[str]) -> None:
    """Without a write-ahead log, an open cursor would lock out every writer."""
    for name in names:
        with closing(sqlite3.connect(f"data/{name}.db")) as connection:
            connection.execute("pragma journal_mode = wal")


def manage(service: str, settings: str, *commands: list[str]) -> None:
    """Runs `<service>-manage` once for each command. It can parse its arguments only once in a process."""
    tool = importlib.import_module(f"{service}.cmd.manage")
    for command in commands:
        sys.argv = [service, "--config-file", settings, *command]
        run(tool.main)


def run(work: Callable[[], int | None]) -> None:
    if UNPATCHED_OS.waitpid(fork(work), 0)[1] != 0:
        raise RuntimeError(f"{' '.join(sys.argv)} failed")


def fork(work: Callable[[], int | None]) -> int:
    pid = os.fork()
    if pid != 0:
        return pid
    try:
        # The hub holds an epoll descriptor, which two processes must not share.
        eventlet.hubs.use_hub()
        os._exit(work() or 0)
    except SystemExit as end:
        os._exit(1 if end.code else 0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
