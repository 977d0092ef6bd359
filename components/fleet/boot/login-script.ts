import { shellQuote } from "../../../lib/process";
import type { BootContents } from "./contents";

const STEPS = String.raw`field() { awk -F: -v user="$user" -v n="$2" '$1 == user { print $n }' "$1" 2>/dev/null || true; }
home=$(field /etc/passwd 6)
[ -n "$home" ] || exit 0

# sshd refuses a user whose shell does not exist.
if [ "$(field /etc/passwd 7)" = /bin/bash ] && [ ! -x /bin/bash ]; then
  if command -v pw >/dev/null; then pw usermod "$user" -s /bin/sh
  elif command -v usermod >/dev/null; then usermod -s /bin/sh "$user"
  else sed -i "/^$user:/s|:/bin/bash$|:/bin/sh|" /etc/passwd
  fi
fi

# Without PAM, sshd takes "!" for a locked account. "*" bars the password alone.
hash=$(field /etc/shadow 2)
case $hash in
  '!' | '!!' | '!*') echo "$user:*" | chpasswd -e ;;
  '!'*) sshd -T 2>/dev/null | grep -qi '^usepam yes' || echo "$user:*$hash" | chpasswd -e ;;
esac

# Of two entries for one user, cloud-init takes the keys of the first.
keys=$home/.ssh/authorized_keys
if [ -f "$keys" ] && ! grep -qF "$key" "$keys"; then printf '\n%s\n' "$key" >>"$keys"; fi
`;

/**
 * Mends what would bar the login on some guests, and can be seen only there. A cloud-config cannot say "bash if there
 * is one", and its `lock_passwd: false` would unlock a password that the image or the user has set.
 */
export function loginScript({ user, authorizedKey }: BootContents): string {
  const variables = `user=${shellQuote(user)}\nkey=${shellQuote(authorizedKey)}\nPATH=$PATH:/usr/sbin:/sbin\n`;
  return `#!/bin/sh\nset -e\n${variables}${STEPS}`;
}
