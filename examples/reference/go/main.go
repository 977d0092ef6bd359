package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func program(ctx *pulumi.Context) error {
	fleet, err := pulumi.NewStackReference(ctx, config.Require(ctx, "fleetStack"), nil)
	if err != nil {
		return err
	}
	ctx.Export("firstAddress", fleet.GetOutput(pulumi.String("hosts")).ApplyT(func(hosts any) string {
		return hosts.([]any)[0].(map[string]any)["address"].(string)
	}))
	ctx.Export("key", fleet.GetOutput(pulumi.String("sshPrivateKey")))
	return nil
}

func main() {
	pulumi.Run(program)
}
