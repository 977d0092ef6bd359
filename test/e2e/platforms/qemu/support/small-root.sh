#!/bin/sh
# Makes ./root, which boots, from the Debian root that has cloud-init and sshd. It gets Debian's
# kernel and Ignition. BusyBox and a script stand in for systemd and udev, which take a minute to boot under emulation.
set -eu
cp -a "$(debian-guest-root)" root
rm -rf root/var/lib/dpkg root/usr/lib/*/gconv root/etc/ssh/ssh_host_*

kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2; exit }')
apt-get download -qq "$kernel" busybox-static ignition mount e2fsprogs libext2fs2 libcom-err2
for package in *.deb; do dpkg -x "$package" added && rm "$package"; done
cp added/boot/vmlinuz-* root/vmlinuz
find added -type f \( -name busybox -o -name ignition -o -name mke2fs \) -size +50k -exec cp {} root/usr/sbin \;
find added \( -name 'libext2fs.so*' -o -name 'libe2p.so*' -o -name 'libcom_err.so*' \) -exec cp -a {} root/usr/lib/x86_64-linux-gnu \;
cp added/bin/mount added/bin/umount root/usr/bin
cp added/etc/mke2fs.conf root/etc
ln -s mke2fs root/usr/sbin/mkfs.ext4
for name in init poweroff reboot; do ln -sf busybox root/usr/sbin/$name; done

# Each comes after those that it needs.
MODULES="virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk failover net_failover
  virtio_net cdrom isofs qemu_fw_cfg evdev button"
mkdir -p initrd/dev initrd/root
cp root/usr/sbin/busybox initrd
for name in $MODULES; do find added -name "$name.ko" -exec cp {} initrd \;; done
cat >initrd/init <<END
#!/busybox sh
for name in $(echo $MODULES); do [ ! -e /\$name.ko ] || /busybox insmod /\$name.ko; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 /dev/vda2 /root
/busybox mount --move /dev /root/dev
exec /busybox switch_root /root /sbin/init
END
chmod +x initrd/init
(cd initrd && find . | ./busybox cpio -o -H newc >../root/initrd.img)
# Ignition asks for a module that is loaded by then, and for labels of SELinux, which this guest lacks.
mkdir -p root/etc/selinux
echo SELINUXTYPE=none >root/etc/selinux/config
ln -s /bin/true root/usr/sbin/setfiles
ln -sf /bin/true root/usr/sbin/modprobe
rm -r initrd added

# Ignition writes keys where Fedora CoreOS has sshd look.
echo "AuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys.d/ignition" >root/etc/ssh/sshd_config.d/ignition.conf

cat >root/etc/inittab <<'END'
::sysinit:/etc/boot
ttyS0::respawn:/bin/sh
::shutdown:/bin/mount -o remount,ro /
END
mkdir -p root/etc/acpi/PWRF
printf '#!/bin/sh\npoweroff\n' >root/etc/acpi/PWRF/00000080
cat >root/etc/boot <<'END'
#!/bin/sh
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
mkdir -p /dev/pts /dev/shm /dev/disk/by-id /dev/disk/by-label /run/sshd
mount -t devpts devpts /dev/pts
for disk in /sys/block/vd*; do ln -s "/dev/${disk##*/}" "/dev/disk/by-id/virtio-$(cat "$disk/serial")"; done
label=$(blkid -o value -s LABEL /dev/vdb) && ln -s /dev/vdb "/dev/disk/by-label/$label"
busybox acpid
ip link set lo up
dhclient eth0

if [ "$label" = config-2 ]; then
  [ -e /etc/hostname ] || for stage in fetch files; do ignition -platform qemu -stage $stage -root / -log-to-stdout; done
  hostname -F /etc/hostname
else
  # Both stages share one Python, since loading cloud-init takes longer than running it.
  python3 -c 'from cloudinit.cmd.main import main
main(["cloud-init", "init"]); main(["cloud-init", "modules", "--mode", "final"])'
fi
/usr/sbin/sshd
END
chmod +x root/etc/boot root/etc/acpi/PWRF/00000080
# Each module is one more Python file to load under emulation.
cat >root/etc/cloud/cloud.cfg.d/99-small.cfg <<'END'
cloud_init_modules: [write-files, disk_setup, mounts, set_hostname, users-groups, ssh]
cloud_final_modules: [runcmd, scripts-per-instance, scripts-user]
END
