"""Runs `openstack flavor list` once for each set of variables in argv[2], in one process, as a start is slow."""

import json
import os
import sys
import urllib.request

from openstackclient import shell


def main(recorder: str, cases: list[dict[str, str]]) -> None:
    base: dict[str, str] = dict(os.environ)
    for variables in cases:
        os.environ.clear()
        os.environ.update({**base, **variables})
        urllib.request.urlopen(f"{recorder}/next-case").close()
        shell.main(["flavor", "list"])


main(sys.argv[1], json.loads(sys.argv[2]))
