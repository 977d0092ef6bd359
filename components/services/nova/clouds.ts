export { loadCloud } from "../../../lib/openstack/clouds";
