"""Nova's conductor, scheduler and compute service. They share the API's process, since their transport is in memory."""

from collections.abc import Callable

import hooks
import volumes
from nova import context, exception, objects, service
from nova.compute import api
from nova.objects import host_mapping
from nova.scheduler.filters import BaseHostFilter
from nova.virt import fake
from nova.volume import cinder


def start() -> None:
    cinder.API = volumes.Volumes
    # Nova looks for its driver only below nova.virt.
    fake.Hypervisor = Hypervisor
    api.API.create = with_scripted_quota(api.API.create)
    for name in ("conductor", "scheduler", "compute"):
        service.Service.create(binary=f"nova-{name}", topic=name, report_interval=0, periodic_enable=False).start()
    host_mapping.discover_hosts(context.get_admin_context())


def with_scripted_quota(create: Callable[..., object]) -> Callable[..., object]:
    def refuse_or_create(*args: object, **kwargs: object) -> object:
        if hooks.call("refusal", name=kwargs["display_name"], metadata=kwargs["metadata"]) == "overQuota":
            raise exception.TooManyInstances(overs="instances", req=1, used=0, allowed=0)
        return create(*args, **kwargs)

    return refuse_or_create


class ScriptedFilter(BaseHostFilter):
    """Leaves the scheduler no host for a server whose script says so."""

    def host_passes(self, _host: object, request: objects.RequestSpec) -> bool:
        build = objects.BuildRequest.get_by_instance_uuid(context.get_admin_context(), request.instance_uuid)
        return hooks.call("refusal", name=build.instance.display_name, metadata=build.instance.metadata) is None


class Hypervisor(fake.FakeDriver):
    """Boots nothing. The sandbox answers SSH for each server that runs."""

    def spawn(self, context: object, instance: objects.Instance, *args: object, **kwargs: object) -> None:
        super().spawn(context, instance, *args, **kwargs)
        ports = {vif["id"]: [ip["address"] for ip in vif.fixed_ips()] for vif in kwargs["network_info"]}
        about = {"name": instance.display_name, "metadata": instance.metadata, "userData": instance.user_data}
        hooks.call("spawn", id=instance.uuid, ports=ports, **about)

    def destroy(self, context: object, instance: objects.Instance, *args: object, **kwargs: object) -> None:
        super().destroy(context, instance, *args, **kwargs)
        hooks.call("destroy", id=instance.uuid)

    def power_off(self, instance: objects.Instance, *args: object, **kwargs: object) -> None:
        super().power_off(instance, *args, **kwargs)
        hooks.call("power-off", id=instance.uuid)

    def power_on(self, context: object, instance: objects.Instance, *args: object, **kwargs: object) -> None:
        super().power_on(context, instance, *args, **kwargs)
        hooks.call("power-on", id=instance.uuid)

    def get_console_output(self, _context: object, instance: objects.Instance) -> object:
        return hooks.call("console", id=instance.uuid)
