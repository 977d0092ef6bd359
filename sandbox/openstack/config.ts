export interface Layout {
  folder: string;
  password: string;
  /** Keystone's URL as Nova reaches it. */
  internalUrl: string;
}

/** Runs `<service> manage ...` or `<service> serve <port>`. Debian's own scripts would listen on every interface. */
const LAUNCHER = `
import importlib, sys
from wsgiref.simple_server import make_server
from oslo_utils import netutils

# Importing Nova would probe the machine's routes for its address.
netutils.get_my_ipv4 = lambda: "127.0.0.1"
service, verb, *rest = sys.argv[1:]
if verb == "manage":
    sys.argv = [service, "--config-file", service + ".conf", *rest]
    sys.exit(importlib.import_module(service + ".cmd.manage").main())
sys.argv = [service]
module, factory = {
    "keystone": ("keystone.server.wsgi", "initialize_public_application"),
    "nova": ("nova.api.openstack.compute.wsgi", "init_application"),
}[service]
make_server("127.0.0.1", int(rest[0]), getattr(importlib.import_module(module), factory)()).serve_forever()
`;

function ini(sections: Record<string, Record<string, string | number>>): string {
  const lines = Object.entries(sections).flatMap(([section, settings]) => [
    `[${section}]`,
    ...Object.entries(settings).map(([key, value]) => `${key} = ${value}`),
  ]);
  return `${lines.join("\n")}\n`;
}

/** The files that Keystone and nova-api need to run on SQLite, with no broker, cache or compute node. */
export function openStackFiles({ folder, password, internalUrl }: Layout): Record<string, string> {
  const database = (name: string): Record<string, string> => ({ connection: `sqlite:///${folder}/${name}.db` });
  const keys = { key_repository: `${folder}/keys` };
  const filter = (factory: string): Record<string, string> => ({ "paste.filter_factory": factory });
  const app = (factory: string): Record<string, string> => ({ "paste.app_factory": `nova.api.openstack.${factory}` });
  return {
    "launch.py": LAUNCHER,
    "keystone.conf": ini({
      database: database("keystone"),
      fernet_tokens: keys,
      fernet_receipts: keys,
      credential: keys,
      identity: { password_hash_rounds: 4 },
    }),
    "nova.conf": ini({
      DEFAULT: { transport_url: "fake:/", state_path: folder, enabled_apis: "osapi_compute" },
      // Small pages, so that a client that ignores paging is found out.
      api: { max_limit: 5 },
      api_database: database("nova-api"),
      database: database("nova-cell"),
      keystone_authtoken: {
        auth_type: "password",
        auth_url: internalUrl,
        www_authenticate_uri: internalUrl,
        interface: "internal",
        username: "admin",
        password,
        project_name: "admin",
        user_domain_id: "default",
        project_domain_id: "default",
        token_cache_time: -1,
        http_request_max_retries: 0,
      },
    }),
    "api-paste.ini": ini({
      "composite:osapi_compute": {
        use: "call:nova.api.openstack.urlmap:urlmap_factory",
        "/": "versions",
        "/v2.1": "compute",
      },
      "pipeline:compute": { pipeline: "request_id faults token context router" },
      "filter:request_id": filter("nova.api.compute_req_id:ComputeReqIdMiddleware.factory"),
      "filter:faults": filter("nova.api.openstack:FaultWrapper.factory"),
      "filter:token": filter("keystonemiddleware.auth_token:filter_factory"),
      "filter:context": filter("nova.api.auth:NovaKeystoneContext.factory"),
      "app:router": app("compute:APIRouterV21.factory"),
      "app:versions": app("compute.versions:Versions.factory"),
    }),
  };
}
