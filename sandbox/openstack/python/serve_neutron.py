from wsgiref.types import WSGIApplication

import hooks
from processes import one_at_a_time
from sqlalchemy.orm import RelationshipProperty
from sqlalchemy.orm.strategies import SelectInLoader

DATABASES = ["neutron"]

# Neutron binds a port only on a host that has an agent. Nothing is wired, so ports stay DOWN.
AGENT = {
    "agent_type": "Open vSwitch agent",
    "binary": "neutron-openvswitch-agent",
    "host": "compute",
    "topic": "N/A",
    "configurations": {"tunnel_types": ["vxlan"], "bridge_mappings": {}},
}


def migrate() -> None:
    """Makes the tables from the models, since Neutron's migrations cannot run on SQLite."""
    from neutron.db.migration.models import head
    from sqlalchemy import create_engine

    with create_engine("sqlite:///data/neutron.db").connect() as connection:
        connection.execute("pragma synchronous = off")
        head.get_metadata().create_all(connection)


def application() -> WSGIApplication:
    from neutron import objects
    from neutron.common import config
    from neutron_lib import context
    from neutron_lib.callbacks import events, registry, resources
    from neutron_lib.plugins import directory

    # The same rows are read in a way that takes half the time, as later releases of Neutron do.
    RelationshipProperty.strategy_for(lazy="subquery")(SelectInLoader)
    config.register_common_config_options()
    config.init(["--config-file", "neutron.conf"])
    config.setup_logging()
    objects.register_objects()
    api = config.load_paste_app("neutron")
    directory.get_plugin().create_or_update_agent(context.get_admin_context(), AGENT)

    def floating_ip_changed(_resource: str, event: str, _trigger: object, payload: events.DBEventPayload) -> None:
        state = payload.latest_state
        port = None if event == events.AFTER_DELETE else state["port_id"]
        hooks.call("floating-ip", address=str(state["floating_ip_address"]), port=port)

    for event in (events.AFTER_CREATE, events.AFTER_UPDATE, events.AFTER_DELETE):
        registry.subscribe(floating_ip_changed, resources.FLOATING_IP, event)

    return one_at_a_time(api)
