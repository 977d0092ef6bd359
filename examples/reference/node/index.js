const pulumi = require("@pulumi/pulumi");

const fleet = new pulumi.StackReference(new pulumi.Config().require("fleetStack"));

exports.firstAddress = fleet.requireOutput("hosts").apply((hosts) => hosts[0].address);
exports.key = fleet.requireOutput("sshPrivateKey");
