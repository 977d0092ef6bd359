#!/bin/sh
# make-disk.sh ROOT: writes disk.qcow2 from a root that has /vmlinuz and /initrd.img. GRUB boots it by BIOS and by UEFI.
# Nothing is mounted, so it needs no loop device.
set -eu
root=$1
MIB=2048 # sectors

cat >grub.cfg <<'END'
search --label root --set root
linux /vmlinuz root=/dev/vda2 rw console=ttyS0 quiet mitigations=off cryptomgr.notests
initrd /initrd.img
boot
END
grub() { grub-mkimage --config=grub.cfg --prefix=/ "$@" part_msdos ext2 search linux boot; }
grub --format=i386-pc --output=core.img biosdisk
grub --format=x86_64-efi --output=BOOTX64.EFI

truncate --size=1G disk.raw
printf '%s\n' "$MIB,$((3 * MIB)),ef" "$((4 * MIB)),,83,*" | sfdisk --quiet disk.raw
dd status=none conv=notrunc of=disk.raw if=/usr/lib/grub/i386-pc/boot.img bs=440 count=1
dd status=none conv=notrunc of=disk.raw if=core.img seek=1

mformat -i disk.raw@@1M -T $((3 * MIB)) -h 2 -s 32 ::
mmd -i disk.raw@@1M ::EFI ::EFI/BOOT
mcopy -i disk.raw@@1M BOOTX64.EFI ::EFI/BOOT
mke2fs -q -F -t ext4 -L root -E offset=$((4 * MIB * 512)),nodiscard -d "$root" disk.raw 1020M

qemu-img convert -O qcow2 disk.raw disk.qcow2
rm disk.raw grub.cfg core.img BOOTX64.EFI
