import pulumi

fleet: pulumi.StackReference = pulumi.StackReference(pulumi.Config().require("fleetStack"))

pulumi.export("firstAddress", fleet.require_output("hosts").apply(lambda hosts: hosts[0]["address"]))
pulumi.export("key", fleet.require_output("sshPrivateKey"))
