"""Tells the sandbox what happens to servers, so that it can play their guests."""

import json
import os
from urllib.request import urlopen


def call(event: str, **details: object) -> object:
    with urlopen(os.environ["SANDBOX_HOOKS_URL"], json.dumps({"event": event, **details}).encode()) as reply:
        return json.load(reply)
