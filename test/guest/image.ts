import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../lib/names";
import { capture } from "../../lib/process";
import { toolchainFolder } from "../../toolchain/install";

const SETTINGS = {
  // With any other source, cloud-init would ask for a cloud's metadata service.
  datasource_list: ["NoCloud"],
  // The defaults of both would fail on so bare an image, and hide an error that is muster's.
  resize_rootfs: false,
  locale: "C.UTF-8",
};

const RECIPE = [
  "--variant=apt",
  "--architectures=amd64",
  "--include=linux-image-cloud-amd64,systemd-sysv,udev,ifupdown,cloud-init,openssh-server,sudo,e2fsprogs,xfsprogs",
  `--customize-hook=echo '${JSON.stringify(SETTINGS)}' > "$1/etc/cloud/cloud.cfg.d/99-guest.cfg"`,
  // These come from the machine that builds it.
  `--customize-hook=rm "$1/etc/hostname" "$1/etc/resolv.conf"`,
  "--customize-hook=download /vmlinuz vmlinuz",
  "--customize-hook=download /initrd.img initrd",
  "bookworm",
  "root.ext2",
];

/** The folder of a Debian guest's vmlinuz, initrd and root.ext2. It is built once for each recipe. */
export async function debianImage() {
  const folder = join(dirname(toolchainFolder()), `guest-${digest(RECIPE)}`);
  if (existsSync(folder)) return folder;
  process.stderr.write(`Building a Debian image in ${folder}, which takes minutes the first time.\n`);
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}~`);
  try {
    await capture("mmdebstrap", RECIPE, { cwd: draft });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}
