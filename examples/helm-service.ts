import { HelmService } from "@muster-ci/muster";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();

const service = new HelmService("compute", {
  namespace: config.require("namespace"),
  chart: "nova/chart",
  values: [
    { conf: { nova: { DEFAULT: { debug: null } } } },
    { conf: { nova: { database: { password: config.requireSecret("databasePassword") } } } },
  ],
  immutableJobs: ["nova-bootstrap"],
  ingresses: { api: { host: "compute.example.org", service: "nova-api", port: 8774 } },
  deployments: ["nova-api-osapi"],
});

export const { revision } = service;
