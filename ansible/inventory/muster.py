"""Ansible's inventory plugin for a Pulumi stack that has muster's fleets. `muster export` does the work."""

from __future__ import annotations

import difflib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.plugins.loader import inventory_loader

from ansible import constants  # type: ignore[attr-defined]

DOCUMENTATION = """
name: muster
short_description: The hosts of a Pulumi stack's fleets, with their keys, pinned host keys and route
description:
  - Reads a stack whose last update succeeded, and checks its VMs against the cluster.
  - Any failure ends Ansible with a status that is not 0.
options:
  plugin:
    description: Marks the file as this plugin's.
    required: true
    choices: [muster]
  project:
    description: The folder of the Pulumi project, from this file's folder.
    type: str
    default: .
  stack:
    description: The stack. Without it, the one that C(pulumi stack select) chose.
    type: str
    env:
      - name: MUSTER_STACK
  outputs:
    description: Takes only the fleets under these outputs of the stack.
    type: list
    elements: str
    default: []
  wait:
    description: What every host must have reached. Only a login shows that it needs the route through the API server.
    type: str
    choices: [address, login, ready]
    default: login
  timeout:
    description: How long to wait for that.
    type: str
    default: 2m
  via:
    description: The route, as for C(--via). Without it, the fleet's own.
    type: str
    env:
      - name: MUSTER_VIA
"""

EXAMPLES = """
plugin: muster
stack: dev
"""

KEYS: tuple[str, ...] = ("plugin", "project", "stack", "outputs", "wait", "timeout", "via")
CLI: Path = Path(__file__).resolve().parents[2] / "bin" / "muster.js"


class InventoryModule(BaseInventoryPlugin):
    NAME: str = "muster"

    def verify_file(self, path: str) -> bool:
        return super().verify_file(path) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: InventoryData, loader: DataLoader, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        # Listed in enable_plugins, it is offered other plugins' files too.
        settings = loader.load_from_file(path)
        if not isinstance(settings, dict) or settings.get("plugin") != self.NAME:
            raise AnsibleError(f"{path} does not say plugin: muster")
        try:
            check_keys(settings)
            self._read_config_data(path)
            self._read_stack(Path(path).absolute())
        except Exception as error:
            # Ansible makes a warning of any exception, and then runs the playbook on no host with status 0.
            self.display.error(f"{path}: {error}", wrap_text=False)
            raise SystemExit(1) from error

    def _read_stack(self, source: Path) -> None:
        project = source.parent / Path(self.get_option("project")).expanduser()
        if not any((project / f"Pulumi.{ending}").is_file() for ending in ("yaml", "yml", "json")):
            raise AnsibleError(f"there is no Pulumi.yaml in {project}; set project to the Pulumi project's folder")
        # Ansibles that start together take turns, since an export withdraws the inventory before it writes one.
        with source.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            written = self._export(project, source)
            self._check_hosts(json.loads(Path(written).read_text(encoding="utf-8"))["all"]["hosts"])
            inventory_loader.get("yaml").parse(self.inventory, self.loader, written)

    def _folder_for(self, source: Path) -> str:
        """Each source and stack has its own, so that one playbook's keys stay while another reads another stack."""
        choice = [source.name, str(source.parent), self.get_option("stack"), os.environ.get("PULUMI_BACKEND_URL")]
        return f".muster/ansible/{hashlib.sha256(json.dumps(choice).encode()).hexdigest()[:12]}"

    def _export(self, project: Path, source: Path) -> str:
        """Returns the path of the inventory."""
        node = shutil.which("node")
        if not node:
            raise AnsibleError("muster needs Node 20 or later, and there is no node on PATH")
        if not CLI.is_file():
            raise AnsibleError(f"there is no {CLI}; use the plugin where it is in muster's package, or link to it")
        options = {key: self.get_option(key) for key in ("stack", "wait", "timeout", "via")}
        flags = [f"--{key}={value}" for key, value in options.items() if value]
        flags += [f"--output={output}" for output in self.get_option("outputs")]
        result = subprocess.run(
            [node, str(CLI), "export", f"--out={self._folder_for(source)}", *flags],
            cwd=project,
            env=environment_for(source),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if result.returncode != 0:
            _, found, reason = f"\n{result.stderr}".partition("\nerror: ")
            raise AnsibleError((reason if found else result.stderr).strip() or "muster export ended without a message")
        for line in result.stderr.splitlines():
            if line.startswith("warning: "):
                self.display.warning(line[len("warning: ") :])
            else:
                self.display.vvv(line)
        return result.stdout.splitlines()[-1]

    def _check_hosts(self, hosts: dict[str, dict[str, Any]]) -> None:
        if not hosts:
            raise AnsibleError("the stack has no host that is running")
        for name, variables in hosts.items():
            earlier = self.inventory.hosts[name].vars if name in self.inventory.hosts else {}
            if earlier.get("muster_vm_name", variables.get("muster_vm_name")) != variables.get("muster_vm_name"):
                raise AnsibleError(
                    f"another inventory has a different VM as {name}, and Ansible would make one host of the two; "
                    "give Ansible one of them, or rename the machine"
                )


def check_keys(settings: dict[Any, Any]) -> None:
    """A misspelt `stack` would otherwise mean the selected one."""
    for key, value in settings.items():
        if key not in KEYS:
            near = difflib.get_close_matches(str(key), KEYS, n=1)
            hint = f"did you mean {near[0]}?" if near else f"choose from {', '.join(KEYS)}"
            raise AnsibleError(f"{key}: is not a known key; {hint}")
        if value is None or value == "":
            raise AnsibleError(f"{key}: is empty; give it a value, or leave it out")


def environment_for(source: Path) -> dict[str, str]:
    """The export runs in the project's folder, where a relative path in these variables would mean something else."""
    # The export looks at this file's group_vars and at Ansible's config for the ssh options that the user sets.
    env = {**os.environ, "MUSTER_INVENTORY_SOURCE": str(source)}
    if constants.CONFIG_FILE:
        env["ANSIBLE_CONFIG"] = constants.CONFIG_FILE
    for name in ("KUBECONFIG", "PULUMI_CONFIG_PASSPHRASE_FILE"):
        value = env.get(name, "")
        if value and "\n" not in value and not value.lstrip().startswith("{"):
            paths = [str(Path(part).expanduser().absolute()) for part in value.split(os.pathsep) if part]
            env[name] = os.pathsep.join(paths)
    return env
