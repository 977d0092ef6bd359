"""Has Molecule's check of molecule.yml accept this driver's scenarios.

Molecule's schema has a fixed list of drivers' names, and knows a platform's `volumes` only as Docker's. A driver's own
schema can add rules, but lift none. So Molecule is given a copy to check, without those two things.
"""

from collections.abc import Collection
from typing import Any, cast

from molecule.model import schema_v3
from molecule.types import ConfigData

PREFIXED_NAME = "molecule-muster"
"""Molecule's schema takes any name with this prefix."""


def accept_scenarios_of(names: Collection[str]) -> None:
    """Leave the check as it is for every driver but those with these names."""
    validate = schema_v3.validate

    def validate_with_muster(c: ConfigData) -> list[str]:
        return validate(_as_molecule_knows_it(c) if c.get("driver", {}).get("name") in names else c)

    schema_v3.validate = validate_with_muster


def _as_molecule_knows_it(config: ConfigData) -> ConfigData:
    known: dict[str, Any] = {**config, "driver": {**config["driver"], "name": PREFIXED_NAME}}
    if isinstance(known.get("platforms"), list):
        known["platforms"] = [_without_volumes(platform) for platform in known["platforms"]]
    return cast("ConfigData", known)


def _without_volumes(platform: object) -> object:
    if not isinstance(platform, dict):
        return platform
    return {key: value for key, value in platform.items() if key != "volumes"}
