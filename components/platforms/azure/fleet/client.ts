import { badInput, MusterError } from "../../../../lib/errors";
import { quote } from "../../../../lib/faults";
import type { Data } from "../../../../lib/merge";
import type { Env } from "../../../../lib/process";
import { suggest } from "../../../../lib/schema";
import { readText } from "../../../../lib/text";
import type {
  Account,
  CloudClient,
  CloudVm,
  Image,
  MachineRequest,
  Place,
  Size,
  Thing,
} from "../../../fleet/cloud/adapter";
import { hasTags, TAG, type Tags } from "../../../fleet/cloud/tags";
import { ArmClient, type ArmObject } from "../connection/client";
import { forcedEndpoint } from "../connection/cloud";
import { readCredentials } from "../connection/credentials";
import { refusalText } from "../connection/transport";
import { CLOUDS } from "../public/profile";
import type { CloudName } from "../public/schema";
import { findImage } from "./images";
import type { FleetSettings, MachineSettings } from "./schema";
import { readOffer, sizesFor, type Offer } from "./sizes";
import { thingsIn } from "./things";
import { VmLister } from "./vms";

const SUBSCRIPTIONS_API = "2022-12-01";

/** The fleets of one region of a subscription. Each has a resource group of its own. */
export class AzureFleetClient implements CloudClient<MachineSettings, FleetSettings> {
  private readonly arm: ArmClient;
  private readonly lister: VmLister;
  private readonly region: string;
  private offer?: Promise<Offer>;

  constructor(
    { namespace, cloud, subscriptionId = "" }: Place,
    private readonly env: Env,
  ) {
    const endpoint = forcedEndpoint("current", env) ?? `https://${CLOUDS[cloud as CloudName].host}`;
    // The sandbox names its own CA in this variable.
    const trustBundle = env.MUSTER_AZURE_CA_FILE && readText(env.MUSTER_AZURE_CA_FILE);
    this.arm = new ArmClient({ endpoint, subscriptionId, apiProfile: "current", trustBundle }, env);
    this.lister = new VmLister(this.arm);
    this.region = namespace;
  }

  async account(): Promise<Account> {
    const { subscriptionId, endpoint } = this.arm.cloud;
    const locations = await this.arm.list(`${this.subscription()}/locations`, { version: SUBSCRIPTIONS_API });
    const regions = locations.map(({ name }) => name);
    if (regions.length === 0)
      throw badInput(
        `The credentials see no subscription ${subscriptionId}. Check ARM_SUBSCRIPTION_ID and ARM_TENANT_ID.`,
      );
    if (!regions.includes(this.region))
      throw badInput(`Azure has no region ${quote(this.region)}; ${suggest(this.region, regions)}`);
    return { id: `${endpoint}/${subscriptionId}`, description: `the subscription ${subscriptionId} at ${endpoint}` };
  }

  /** The section has ids already, so they are only checked. */
  async findNetwork({ subnet, securityGroup }: FleetSettings): Promise<Data> {
    const check = async (key: string, id: string | undefined, locatedAs: string = id!): Promise<void> => {
      if (id === undefined) return;
      const [live, located] = await Promise.all([this.arm.get(id), this.arm.get(locatedAs)]);
      if (!live || !located) throw badInput(`azure.${key}: there is no ${id}. Check it, or leave it out.`);
      if (located.location !== this.region)
        throw badInput(`azure.${key}: ${id} is in ${String(located.location)}, and the fleet in ${this.region}.`);
    };
    await Promise.all([
      check("subnet", subnet, subnet?.replace(/\/subnets\/[^/]+$/i, "")),
      check("securityGroup", securityGroup),
    ]);
    return {};
  }

  findImage({ image }: MachineRequest<MachineSettings>): Promise<Image | undefined> {
    this.subscription();
    return findImage(this.arm, this.region, image);
  }

  async sizes(machine: MachineRequest<MachineSettings>, { details = {} }: Image): Promise<Size[]> {
    return sizesFor(await (this.offer ??= readOffer(this.arm, this.region)), machine, details);
  }

  async vms(tags: Tags): Promise<CloudVm[]> {
    return (await Promise.all((await this.groups(tags)).map(({ id }) => this.lister.inGroup(id)))).flat();
  }

  async things(tags: Tags): Promise<Thing[]> {
    return thingsIn(this.arm, await this.groups(tags));
  }

  async consoleLog({ id, name }: CloudVm): Promise<string> {
    const links = await this.arm.post<{ serialConsoleLogBlobUri?: string }>(`${id}/retrieveBootDiagnosticsData`);
    if (!links.serialConsoleLogBlobUri) return "";
    const reply = await this.arm.transport.send({ method: "GET", url: links.serialConsoleLogBlobUri });
    if (reply.status >= 300) throw new MusterError(`Azure refused the console's log of ${name}: ${refusalText(reply)}`);
    // The blob is filled up to its page's end.
    return (reply.bodyAsText ?? "").replace(/\0+$/, "");
  }

  /** Azure has one kind of restart, which asks the guest first and then stops it anyway. */
  async restart({ id, state }: CloudVm): Promise<void> {
    await this.arm.act("POST", `${id}/${state === "stopped" ? "start" : "restart"}`);
    this.lister.forget();
  }

  private async groups(tags: Tags): Promise<ArmObject[]> {
    const [key] = [TAG.holder, TAG.fleet].filter((name) => name in tags);
    const filter = key && `tagName eq '${key}' and tagValue eq '${tags[key]}'`;
    const groups = await this.arm.list(`${this.subscription()}/resourceGroups`, { filter });
    return groups.filter((it) => it.location === this.region && hasTags({ tags: (it.tags ?? {}) as Tags }, tags));
  }

  /** Missing credentials are said first, as their error tells how to try without an account. */
  private subscription(): string {
    readCredentials(this.env);
    const { subscriptionId } = this.arm.cloud;
    if (subscriptionId) return `/subscriptions/${subscriptionId}`;
    throw badInput("No Azure subscription is named. Set azure.subscriptionId in the spec, or ARM_SUBSCRIPTION_ID.");
  }
}
