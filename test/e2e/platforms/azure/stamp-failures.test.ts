import { writeFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { BASE_ZONE } from "../../../../sandbox/azure/resource-manager";
import { ok } from "../../../support/program";
import { longTest } from "../../support/long";
import { addIngress, useAzure } from "./clusters";
import { inCloud, ownedBy } from "./fixture";

const newCluster = useAzure();

longTest("a stamp with a private CA: a taken record, a failed first run, and what the cluster adds", async () => {
  const cluster = await newCluster("azurestack.yaml", "stamp", { controlPlane: { count: 1 } });
  const { job, infraId } = cluster;
  const { cloud, get, resources, pointer } = inCloud(cluster, "stamp");
  job.env.MUSTER_AZURE_CA_FILE = undefined;
  expect((await cluster.muster("up")).stderr).toMatch(/^error: Cannot trust https:.* trustBundleFile\.\n$/);

  const { cert } = job.sandbox.controlPlane.tls();
  job.write("ca.pem", [cert, rootCertificates[0], cert].join("\n"));
  cluster.edit({
    trustBundleFile: "ca.pem",
    proxy: { httpsProxy: "http://proxy.invalid:3128", noProxy: ["127.0.0.1"] },
  });
  cloud.seed(`${BASE_ZONE}/A/api-int.stamp`);
  const taken = await cluster.muster("up");
  expect(taken.stderr).toContain("The record api-int.stamp.example.com is not tagged as this cluster's");
  expect([taken.status, resources()]).toEqual([1, []]);
  cloud.store.remove(`${BASE_ZONE}/A/api-int.stamp`);

  // The first run fails at its very end, so the stack has no memory, though a control-plane machine exists.
  const masterIgnition = job.read("assets/master.ign");
  job.write("assets/master.ign", masterIgnition.replace('"merge":[', '"merge":[{"source":"https://absent.invalid/"},'));
  expect((await cluster.muster("up")).stderr).toContain("OSProvisioningTimedOut");
  expect(job.has(".muster/out/inventory.json")).toBe(false);
  expect(pointer()).toMatchObject({
    security: { tls: { certificateAuthorities: { length: 3 } } },
    proxy: { httpsProxy: "http://proxy.invalid:3128", noProxy: ["127.0.0.1"] },
  });
  expect(cluster.stateText()).not.toContain(btoa(job.read("assets/master.ign")));
  job.write("pointer.ign", JSON.stringify({ ignition: pointer() }));
  await ok(job.run("ignition-validate", "pointer.ign"));
  cluster.edit({ private: true });
  expect((await cluster.muster("up")).stderr).toContain(`private cannot change now that ${infraId}-internal exists`);

  const keepsIngress = addIngress(cluster, "stamp");
  await cloud.providers.remove(get(`Compute/virtualMachines/${infraId}-master-0`).id);
  job.write("assets/master.ign", masterIgnition);
  const changed = cluster.assets.bootstrapIgnition.replace("/opt/manifests", "/opt/other");
  writeFileSync(job.path("assets/bootstrap.ign"), changed);
  cluster.edit({ private: null, tags: { team: "other" } });
  await ok(cluster.muster("up"));
  expect(cloud.providers.boots.get(`${infraId}-bootstrap`)?.ignition).toBe(changed);
  expect(cloud.providers.boots.get(`${infraId}-master-0`)?.ignition).toBe(masterIgnition);
  expect(get(`Network/networkSecurityGroups/${infraId}-nsg`).tags.team).toBe("other");
  keepsIngress();
  expect(cloud.store.get(`${BASE_ZONE}/A/api.stamp`)?.properties).toMatchObject({
    TTL: 300,
    ARecords: [{ ipv4Address: get(`Network/publicIPAddresses/${infraId}-pip-v4`).properties.ipAddress }],
    metadata: { ...ownedBy(infraId), team: "other" },
  });

  cluster.edit({ tags: { team: "third" } });
  expect((await ok(cluster.muster("preview"))).stdout).toMatch(/\n\d+ to update\.\n$/);
});
