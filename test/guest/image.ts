import { bootableImage } from "../e2e/platforms/qemu/support/image";
import { aptSettings } from "../e2e/support/tools";

const SETTINGS = {
  // With any other source, cloud-init would ask for a cloud's metadata service.
  datasource_list: ["NoCloud"],
  // The default would fail on so bare an image, and hide an error that is muster's.
  locale: "C.UTF-8",
};

const PACKAGES = [
  ...["usr-is-merged", "linux-image-cloud-amd64", "systemd-sysv", "udev", "dbus", "ifupdown", "isc-dhcp-client"],
  ...["cloud-init", "cloud-guest-utils", "openssh-server", "sudo", "e2fsprogs", "xfsprogs"],
];

/** Debian 12 with systemd, which sets up its network and its disks as a cloud image does. It takes minutes to build. */
export async function debianImage() {
  const { source, options } = await aptSettings();
  return bootableImage([
    "mmdebstrap",
    "--variant=apt",
    "--architectures=amd64",
    `--include=${PACKAGES.join()}`,
    "--hook-dir=/usr/share/mmdebstrap/hooks/merged-usr",
    ...options.split("\n").flatMap((option) => (option ? `--aptopt=${option}` : [])),
    "--dpkgopt=force-unsafe-io",
    ...["doc", "man", "locale", "i18n"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
    `--customize-hook=echo '${JSON.stringify(SETTINGS)}' > "$1/etc/cloud/cloud.cfg.d/99-guest.cfg"`,
    // These come from the machine that builds it, and a proxy's URL may hold a password.
    `--customize-hook=rm "$1/etc/hostname" "$1/etc/resolv.conf" "$1/etc/apt/apt.conf.d/99mmdebstrap" -f`,
    "bookworm",
    "root",
    source,
  ]);
}
