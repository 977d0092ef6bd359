export const REGION = "RegionOne";

export type Service = "keystone" | "nova" | "placement" | "glance" | "neutron";

export interface Layout {
  folder: string;
  password: string;
  /** Keystone's URL as the other services reach it. */
  internalUrl: string;
  /** Empty for a service that does not run. Nova runs servers only if Neutron is there. */
  urls: Record<Service, string>;
}

type Section = Record<string, string | number | boolean>;
type Sections = Record<string, Section>;

function ini(sections: Sections): string {
  const lines = Object.entries(sections).flatMap(([section, settings]) => [
    `[${section}]`,
    ...Object.entries(settings).map(([key, value]) => `${key} = ${value}`),
  ]);
  return `${lines.join("\n")}\n`;
}

const filter = (factory: string): Section => ({ "paste.filter_factory": factory });
const app = (factory: string): Section => ({ "paste.app_factory": factory });
const TOKEN_FILTER = { "filter:token": filter("keystonemiddleware.auth_token:filter_factory") };

/** The path is relative, since Nova stores it and the data is copied to other folders. */
function database(name: string): Section {
  return { connection: `sqlite:///data/${name}.db`, sqlite_synchronous: false };
}

function serviceLogin({ internalUrl, password }: Layout): Section {
  const domains = { user_domain_id: "default", project_domain_id: "default" };
  return {
    auth_type: "password",
    auth_url: internalUrl,
    username: "admin",
    password,
    project_name: "admin",
    ...domains,
  };
}

/** What every service but Keystone has. */
function common(layout: Layout, defaults: Section = {}): Sections {
  return {
    DEFAULT: { transport_url: "fake:/", state_path: layout.folder, use_stderr: true, ...defaults },
    oslo_concurrency: { lock_path: `${layout.folder}/locks` },
    keystone_authtoken: {
      ...serviceLogin(layout),
      www_authenticate_uri: layout.internalUrl,
      interface: "internal",
      http_request_max_retries: 0,
    },
  };
}

function keystoneFiles({ folder, internalUrl, urls }: Layout): Record<string, string> {
  const keys = { key_repository: `${folder}/data/keys` };
  const servers = {
    placement: urls.placement,
    image: urls.glance,
    network: urls.neutron,
    volumev3: `${urls.nova}/cinder/v3`,
  };
  const endpoints = { identity: `${urls.keystone}/v3`, compute: `${urls.nova}/v2.1`, ...(urls.neutron && servers) };
  const catalog = Object.entries(endpoints).flatMap(([type, url]) => [
    `${type}.name = ${type === "compute" ? "nova" : type}`,
    `${type}.publicURL = ${url}`,
  ]);
  return {
    // The catalog is a file, so that the database holds no port and can be used again.
    catalog: [...catalog, `identity.internalURL = ${internalUrl}`].map((it) => `catalog.${REGION}.${it}\n`).join(""),
    "keystone.conf": ini({
      DEFAULT: { use_stderr: true },
      database: database("keystone"),
      catalog: { driver: "templated", template_file: `${folder}/catalog` },
      cache: { enabled: true, backend: "dogpile.cache.memory_pickle" },
      fernet_tokens: keys,
      fernet_receipts: keys,
      credential: keys,
      identity: { password_hash_rounds: 4 },
    }),
  };
}

function novaFiles(layout: Layout): Record<string, string> {
  const node = { compute_driver: "fake.Hypervisor", host: "compute", service_down_time: 10 ** 9 };
  const api = (factory: string): Section => app(`nova.api.openstack.compute${factory}.factory`);
  return {
    "nova.conf": ini({
      ...common(layout, { enabled_apis: "osapi_compute", ...(layout.urls.neutron && node) }),
      // Small pages, so that a client that ignores paging is found out.
      api: { max_limit: 5 },
      api_database: database("nova-api"),
      database: database("cell1"),
      wsgi: { api_paste_config: `${layout.folder}/nova-paste.ini` },
      filter_scheduler: { available_filters: "compute_node.ScriptedFilter", enabled_filters: "ScriptedFilter" },
      notifications: { notification_format: "unversioned" },
      placement: serviceLogin(layout),
      neutron: serviceLogin(layout),
      quota: { instances: 100, cores: 400, ram: 800_000 },
      vnc: { enabled: false },
    }),
    "nova-paste.ini": ini({
      "composite:osapi_compute": {
        use: "call:nova.api.openstack.urlmap:urlmap_factory",
        "/": "versions",
        "/v2.1": "version",
        "/v2.1/+": "compute",
        "/cinder": "cinder",
      },
      "pipeline:compute": { pipeline: "request_id faults token context router" },
      "filter:request_id": filter("nova.api.compute_req_id:ComputeReqIdMiddleware.factory"),
      "filter:faults": filter("nova.api.openstack:FaultWrapper.factory"),
      ...TOKEN_FILTER,
      "filter:context": filter("nova.api.auth:NovaKeystoneContext.factory"),
      "app:router": api(":APIRouterV21"),
      "app:versions": api(".versions:Versions"),
      "app:version": api(".versions:VersionsV2"),
      "app:cinder": app("volumes:factory"),
    }),
  };
}

function glanceFiles(layout: Layout): Record<string, string> {
  return {
    "glance-api.conf": ini({
      ...common(layout),
      database: database("glance"),
      glance_store: { filesystem_store_datadir: `${layout.folder}/images` },
      paste_deploy: { config_file: `${layout.folder}/glance-api-paste.ini` },
    }),
    "glance-api-paste.ini": ini({
      "pipeline:glance-api": { pipeline: "negotiation token context root" },
      "filter:negotiation": filter("glance.api.middleware.version_negotiation:VersionNegotiationFilter.factory"),
      ...TOKEN_FILTER,
      "filter:context": filter("glance.api.middleware.context:ContextMiddleware.factory"),
      "composite:root": { "paste.composite_factory": "glance.api:root_app_factory", "/": "versions", "/v2": "router" },
      "app:versions": app("glance.api.versions:create_resource"),
      "app:router": app("glance.api.v2.router:API.factory"),
    }),
  };
}

function neutronFiles(layout: Layout): Record<string, string> {
  return {
    "neutron.conf": ini({
      ...common(layout, {
        core_plugin: "ml2",
        service_plugins: "router",
        api_paste_config: `${layout.folder}/neutron-paste.ini`,
        agent_down_time: 2_000_000,
        dhcp_agent_notification: false,
        router_auto_schedule: false,
        notify_nova_on_port_status_changes: false,
        notify_nova_on_port_data_changes: false,
      }),
      database: database("neutron"),
      placement: serviceLogin(layout),
      ml2: {
        type_drivers: "vxlan",
        tenant_network_types: "vxlan",
        mechanism_drivers: "openvswitch",
        extension_drivers: "port_security",
      },
      ml2_type_vxlan: { vni_ranges: "1:100" },
      quotas: { quota_security_group: 100 },
    }),
    "neutron-paste.ini": ini({
      "composite:neutron": { use: "call:paste.urlmap:urlmap_factory", "/": "versions", "/v2.0": "network" },
      "pipeline:network": { pipeline: "faults token context extensions router" },
      "filter:faults": filter("oslo_middleware:CatchErrors.factory"),
      ...TOKEN_FILTER,
      "filter:context": filter("neutron.auth:NeutronKeystoneContext.factory"),
      "filter:extensions": filter("neutron.api.extensions:plugin_aware_extension_middleware_factory"),
      "app:versions": app("neutron.pecan_wsgi.app:versions_factory"),
      "app:router": app("neutron.api.v2.router:APIRouter.factory"),
    }),
  };
}

/** The files that the services need to run on SQLite, with no broker and no agent. */
export function openStackFiles(layout: Layout): Record<string, string> {
  return {
    ...keystoneFiles(layout),
    ...novaFiles(layout),
    ...glanceFiles(layout),
    ...neutronFiles(layout),
    "placement.conf": ini({ ...common(layout), placement_database: database("placement") }),
  };
}
