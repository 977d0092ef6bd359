"""Serves OpenStack's services on loopback: launch.py migrate|serve SERVICE=PORT...

It runs in the folder that has their settings. Debian's own scripts would listen on every interface.
"""

import eventlet

# Nova and Neutron need this before any other import.
eventlet.monkey_patch()

import gc  # noqa: E402
import sys  # noqa: E402

# Importing makes millions of objects and little garbage, so collecting during it is wasted time.
gc.disable()

import processes  # noqa: E402

processes.main(sys.argv[1] == "migrate", dict(pair.split("=") for pair in sys.argv[2:]))
