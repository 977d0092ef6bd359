import { VmFleet } from "@muster-ci/muster";
import * as pulumi from "@pulumi/pulumi";

const defaults = { image: "quay.io/containerdisks/ubuntu:24.04" };

// This fleet's component used to be called "test".
const web = new VmFleet(
  "web",
  { name: `${pulumi.getStack()}-test`, defaults, machines: { node: { groups: ["nginx"] } } },
  { aliases: [{ name: "test" }] },
);

const addTeam: pulumi.ResourceTransform = ({ type, props, opts }) => {
  if (!type.startsWith("kubernetes:")) return undefined;
  const metadata = pulumi.output(props.metadata).apply((own) => ({ ...own, labels: { ...own.labels, team: "data" } }));
  return { props: { ...props, metadata }, opts };
};

const db = new VmFleet(
  "db",
  { protect: true, defaults, machines: { node: { groups: ["postgres"] } } },
  { transforms: [addTeam] },
);

export const inventories = { web: web.inventory, db: db.inventory };
