import { TAG } from "../../../fleet/cloud/tags";

// This is in every VM's user data, so a change to it replaces users' running VMs. It may not have two opening braces
// in a row, nor one before % or #, which would start a statement in a user's Jinja template.

const SCRATCH_LETTERS = "fghijklmnopqrstuvwxyz";
export const MAX_SCRATCH_DISKS = SCRATCH_LETTERS.length;

export function scratchDevice(index: number): string {
  return `/dev/xvd${SCRATCH_LETTERS[index]}`;
}

/**
 * Powers the guest off at the time in its tag, which ends the instance. The tag is read again each minute, since an
 * edit of `ttl` and `--keep-on-failure` move it. When the metadata does not answer, the last time that it gave holds.
 */
export const END_AT_EXPIRY = `(
trap '' HUP
ask() { curl -fsS -m 10 --noproxy '*' "$@"; }
at=http://169.254.169.254/latest
while :; do
  token=$(ask -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' $at/api/token) &&
    tag=$(ask -H "X-aws-ec2-metadata-token: $token" $at/meta-data/tags/instance/${TAG.expires}) && end=$tag
  case $end in ????-??-??T??:??:??Z)
    [ "$(date -u +%Y%m%d%H%M%S)" -ge "$(echo "$end" | tr -d ':TZ-')" ] && poweroff
  esac
  sleep 60
done
) </dev/null >/dev/null 2>&1 &
`;

/**
 * Prints the name that an EBS volume was attached under, which is in the vendor's part of the answer to NVMe's Identify
 * Controller command. The kernel numbers such disks in the order in which they answer.
 */
export const EBS_NAME = `import array, fcntl, struct, sys
data = array.array("B", bytes(4096))
command = struct.pack("=B23xQ4xII28x", 6, data.buffer_info()[0], 4096, 1)
fcntl.ioctl(open(sys.argv[1]), 0xC0484E41, command)
print(data[3072:3104].tobytes().decode().strip("\\0 ").split("/")[-1])
`;

/** An image that runs cloud-init has Python. One that runs Ignition has formatted its disks before this runs. */
const NAME_DISKS = `rules=/etc/udev/rules.d/70-muster-ebs.rules
if [ ! -e $rules ] && python=$(command -v python3); then
mkdir -p /etc/muster /etc/udev/rules.d
cat >/etc/muster/ebs-name.py <<'END'
${EBS_NAME}END
echo 'KERNEL=="nvme*n1", ATTRS{model}=="Amazon Elastic Block Store", PROGRAM="'$python' /etc/muster/ebs-name.py /dev/%k", RESULT=="xvd[f-z]", SYMLINK+="%c"' >$rules
udevadm control --reload && udevadm trigger -s block && udevadm settle -t 30
fi
`;

export const BOOT_SCRIPT = `${NAME_DISKS}${END_AT_EXPIRY}`;
