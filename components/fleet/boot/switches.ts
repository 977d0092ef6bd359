import { isRecord } from "../../../lib/merge";

/** The keys of a cloud-config, at any depth, that take a boolean. */
const SWITCHES = new Set(
  `accept_host_key allow_public_ssh_keys append apt_pipelining apt_reboot_if_required apt_update apt_upgrade auto_attach
  check clean cleanup command_required community_enabled condition console create_groups create_hostname_file defer diff
  disable_auto_attach disable_ec2_metadata disable_root emit_keys_to_console enable_usb_gadget enabled exec expire
  force_install full generate_mirrorlists grub_pc/install_devices_empty hardware i2c ignore_growroot_disabled install
  install_rsyslog ipv4_nat ipv6_nat layout license_accepted list_hosts lock_passwd manage_etc_hosts manage_resolv_conf
  migrate no_create_home no_log_init no_ssh_fingerprints no_user_group onewire overwrite package_reboot_if_required
  package_update package_upgrade prefer_fqdn_over_hostname preserve_hostname preserve_repositories preserve_sources_list
  remove_defaults resize_rootfs search_dns show_time spi ssh_deletekeys ssh_pwauth ssh_quiet_keygen ssh_redirect_user
  start_service sudo syntax_check system testing_enabled verify_commit`.split(/\s+/),
);

/** A spec keeps `no` as text. To cloud-init any text is true, so `lock_passwd: no` would lock the password. */
export function withBooleans<T>(value: T, key: string = "", above: string = ""): T {
  if (Array.isArray(value)) return value.map((item: unknown) => withBooleans(item, "", key)) as T;
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([name, it]) => [name, withBooleans(it, name, key)])) as T;
  // A keyboard's layout "no" is Norwegian.
  if (typeof value !== "string" || !SWITCHES.has(key.replaceAll("-", "_")) || above === "keyboard") return value;
  return (/^(yes|on)$/i.test(value) ? true : /^(no|off)$/i.test(value) ? false : value) as T;
}
