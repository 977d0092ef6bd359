"""The driver, under each of its names."""

import logging
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from molecule.api import Driver
from molecule.util import sysexit_with_message

from molecule_muster.fleet import Fleet
from molecule_muster.validation import PREFIXED_NAME, accept_scenarios_of

LOG = logging.getLogger("molecule.muster")
HERE = Path(__file__).parent
PLAYBOOK = str(HERE / "playbooks" / "nothing.yml")
STEPS = ("create", "destroy")

# Where molecule-kubevirt is installed, it keeps its name.
KUBEVIRT_NAME = "muster-as-kubevirt" if find_spec("molecule_kubevirt") else "kubevirt"


class Muster(Driver):
    """Gives each platform a VM, with its host keys pinned."""

    title = "VMs from muster"
    _name = "muster"

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, value: str) -> None:
        self._name = value

    @property
    def _fleet(self) -> Fleet:
        return Fleet(self._config)

    def get_playbook(self, step: str) -> str | None:
        return PLAYBOOK if step in STEPS else None

    def sanity_checks(self) -> None:
        """Run muster for create and destroy. Molecule calls this just before each playbook.

        A task in the playbook would hide muster's progress until its end, and turn every exit status into 2.
        """
        step, provisioner = self._config.action, self._config.provisioner
        if step not in STEPS or provisioner is None:
            return
        playbook = getattr(provisioner.playbooks, step)
        if playbook != PLAYBOOK:
            LOG.warning(
                "%s runs in place of the driver's own %s. Remove it to have the driver do that.", playbook, step
            )
        elif step == "create":
            self._fleet.up()
        else:
            self._fleet.down()

    def ansible_connection_options(self, instance_name: str) -> dict[str, Any]:
        """Repeat how to connect in Molecule's own inventory, as tests may read that one file."""
        variables = self._fleet.hosts().get(instance_name, {})
        return {
            name: value
            for name, value in variables.items()
            if name.startswith("ansible_") and isinstance(value, str | int)
        }

    @property
    def testinfra_options(self) -> dict[str, Any]:
        """Send testinfra through Ansible if the scenario has left muster no variable for its ssh options."""
        is_pinned = all(_is_pinned_for_testinfra(variables) for variables in self._fleet.hosts().values())
        return {**super().testinfra_options, "force-ansible": not is_pinned}

    @property
    def login_cmd_template(self) -> str:
        return "ssh -F {ssh_config} {instance}"

    def login_options(self, instance_name: str) -> dict[str, str]:
        # ssh would take a name that is not in its config for that of a real host.
        if instance_name not in self._fleet.hosts():
            sysexit_with_message(f"{instance_name} is not running. Run molecule destroy, and then molecule create.")
        return {"ssh_config": shlex.quote(str(self._fleet.ssh_config)), "instance": instance_name}

    @property
    def default_ssh_connection_options(self) -> list[str]:
        return []

    @property
    def default_safe_files(self) -> list[str]:
        return []

    def schema_file(self) -> str:
        return str(HERE / "schema.json")


class PrefixedMuster(Muster):
    """The same driver, under a name that editors and ansible-lint accept with Molecule's schema."""

    _name = PREFIXED_NAME


class MusterAsKubeVirt(Muster):
    """The same driver, for scenarios that were written for molecule-kubevirt."""

    _name = KUBEVIRT_NAME


def _is_pinned_for_testinfra(variables: dict[str, Any]) -> bool:
    read = f"{variables.get('ansible_ssh_common_args')} {variables.get('ansible_ssh_extra_args')}"
    return "HostKeyAlias=" in read or "HostKeyAlias=" not in str(variables.get("ansible_ssh_args"))


accept_scenarios_of(("muster", PREFIXED_NAME, KUBEVIRT_NAME))
