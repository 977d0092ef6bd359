"""Runs the muster command for one scenario."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from molecule.config import Config
from molecule.exceptions import ScenarioFailureError

NO_ROOM = 75


class Fleet:
    """A scenario's VMs. Their state and keys are in Molecule's ephemeral folder, which Molecule clears after a run."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._project = Path(config.project_directory).absolute()
        self._state = Path(config.scenario.ephemeral_directory, "muster")
        self._out = self._state / "out"
        self._inventory = Path(config.scenario.inventory_directory, "muster.json")
        self._diagnostics = self._project / ".muster" / "diagnostics" / config.scenario.name.replace("/", "--")
        self.ssh_config = self._out / "ssh" / "config"

    def hosts(self) -> dict[str, dict[str, Any]]:
        """Return each host's variables. There are none until the fleet is up."""
        if not self._inventory.exists():
            return {}
        hosts: dict[str, dict[str, Any]] = json.loads(self._inventory.read_text(encoding="utf-8"))["all"]["hosts"]
        return hosts

    def up(self) -> None:
        """Bring the VMs up. If that fails, keep the diagnostics where Molecule does not clear them."""
        shutil.rmtree(self._diagnostics, ignore_errors=True)
        try:
            self._run("up", *self._platform_flags())
        finally:
            self._keep_diagnostics()

    def down(self) -> None:
        """Remove the VMs that were made, even if the scenario now has another name or namespace."""
        written = self.ssh_config.read_text(encoding="utf-8") if self.ssh_config.exists() else ""
        stack = re.match(r'# Written by muster for the stack "(.+)"', written)
        self._run("down", *([f"--stack={stack[1]}"] if stack else self._platform_flags()))

    def _platform_flags(self) -> list[str]:
        """Molecule passes no flag on to a driver, so MUSTER_PLATFORM stands for --platform."""
        env = self._config.provisioner.env if self._config.provisioner else {}
        return [f"--platform={env['MUSTER_PLATFORM']}"] if env.get("MUSTER_PLATFORM") else []

    def _keep_diagnostics(self) -> None:
        saved = self._out / "diagnostics"
        if not saved.is_dir():
            return
        try:
            shutil.copytree(saved, self._diagnostics, dirs_exist_ok=True)
            (self._diagnostics / ".gitignore").write_text("*\n", encoding="utf-8")
        except OSError as error:
            print(f"The diagnostics could not be kept in {self._diagnostics}: {error}", file=sys.stderr)

    def _run(self, verb: str, *flags: str) -> None:
        # Molecule may have written its copy before it applied --platform-name.
        self._config.write()
        env = _with_kubeconfig(self._config.provisioner.env if self._config.provisioner else {})
        command = [
            _find_muster(self._project, env.get("PATH")),
            *(verb, self._config.config_file, *flags),
            *(f"--state={self._state}", f"--out={self._out}", f"--inventory={self._inventory}"),
        ]
        with subprocess.Popen(
            command,
            cwd=self._project,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as muster:
            for line in muster.stderr or ():
                sys.stderr.write(line.replace(str(self._out / "diagnostics"), str(self._diagnostics)))
        # Molecule exits with this code, so a pipeline can retry on "no room" alone.
        code = muster.returncode if muster.returncode >= 0 else 128 - muster.returncode
        if code != 0:
            why = ", as there was no room" if code == NO_ROOM else ""
            raise ScenarioFailureError(f"muster {verb} ended with the status {code}{why}.", code=code)


def _find_muster(project: Path, path: str | None) -> str:
    """Look where npx does: first in the project's packages, and then on PATH."""
    local = [str(folder / "node_modules" / ".bin") for folder in (project, *project.parents)]
    for folders in (*local, path):
        if found := shutil.which("muster", path=folders):
            return found
    raise ScenarioFailureError(
        "The muster command is neither in node_modules nor on PATH. Install muster's npm package."
    )


def _with_kubeconfig(env: Mapping[str, str]) -> dict[str, str]:
    """Ansible's Kubernetes modules have variables of their own, and ignoring them could mean another cluster."""
    if env.get("K8S_AUTH_KUBECONFIG"):
        env = {**env, "KUBECONFIG": env["K8S_AUTH_KUBECONFIG"]}
    for name in ("K8S_AUTH_HOST", "K8S_AUTH_CONTEXT"):
        if env.get(name):
            raise ScenarioFailureError(
                f"{name} is set, and muster does not read it. Unset it, and name that cluster with KUBECONFIG."
            )
    return dict(env)
