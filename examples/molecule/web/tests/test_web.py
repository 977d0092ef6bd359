from testinfra.host import Host

testinfra_hosts = ["servers"]


def test_the_guest_has_its_platforms_name(host: Host) -> None:
    assert host.check_output("hostname") == "web"
