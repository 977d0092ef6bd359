// Serves Pulumi's Kubernetes provider without its generated schema, which only code generators read.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

func main() {
	emptySchema := []byte("{}")
	provider.Serve("kubernetes", "4.25.0", emptySchema, nil)
}
