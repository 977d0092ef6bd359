import type { Diagnosis } from "../readiness";

/**
 * Prints cloud-init's state on the first line, and then its errors and the end of its log. It is plain sh.
 *
 * Older versions report an error while later stages still run, so the result file is asked first. `power_state` leaves a
 * fork of cloud-init that calls shutdown once the result is written. The tables and host keys that end each boot are
 * left out of the log, or they would be all of its end.
 */
export const CLOUD_INIT_SCRIPT: string = String.raw`
PATH=$PATH:/usr/local/bin:/usr/local/sbin:/usr/sbin:/sbin
as_root() { if sudo -n true >/dev/null 2>&1; then sudo -n "$@"; else "$@"; fi; }
run=/run/cloud-init
[ -d $run ] || run=/var/run/cloud-init
is_running() { [ -e $run/status.json ] && [ ! -e $run/result.json ]; }
will_reboot() {
  [ -e $run/result.json ] || return 1
  cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\000' ' ' | grep -qE 'cloud-init (modules|--all-stages)' && return
  due=$(sed -n 's/^USEC=\(.*\)......$/\1/p' /run/systemd/shutdown/scheduled 2>/dev/null)
  grep -qs MODE=reboot /run/systemd/shutdown/scheduled && [ "$due" -lt $(($(date +%s) + 600)) ] && return
  [ "$(systemctl is-system-running 2>/dev/null)" = stopping ]
}
main() {
  command -v cloud-init >/dev/null || { echo "state: absent"; return; }
  for second in 1 2 3; do is_running && sleep 1; done
  if is_running; then report="status: running"; else report=$(as_root cloud-init status --long 2>&1); fi
  state=$(echo "$report" | sed -n 's/^status: //p')
  if will_reboot; then echo "state: $state, reboot"; else echo "state: $state"; fi
  case $state in
    done | disabled) return ;;
    running | not*) ;;
    *) echo "$report" | grep -vE '^(sudo|status|extended_status|boot_status_code|last_update|time|detail):' | head -n 10 ;;
  esac
  routine='^(ci-info: |logger: |<[0-9]+>|-----(BEGIN|END) SSH HOST|(ssh|ecdsa)-[a-z0-9-]+ AAAA|[|+].{17}[|+]$)'
  as_root tail -n 500 /var/log/cloud-init-output.log 2>/dev/null | grep -avE "$routine" | tail -n 20
}
main </dev/null
`;

export interface CloudInitReport extends Diagnosis {
  /** What went wrong in this boot, also if the wait must go on. */
  trouble?: Trouble;
}

export interface Trouble {
  cause: string;
  log: string;
}

/** Reads what the script printed. A login shell may have printed something before it. */
export function readCloudInit(printed: string): CloudInitReport {
  const [, state = "", reboot, log = printed] = /^state: (.*?)(, reboot)?\r?\n([^]*)/m.exec(printed) ?? [];
  if (state === "running" || state.startsWith("not"))
    return { state: "waiting", cause: "accepts logins, and cloud-init is still running", next: log.trimEnd() };
  const causes: Record<string, string | undefined> = {
    absent: "has no cloud-init",
    error: "has finished cloud-init with an error",
  };
  const cause = causes[state] ?? "gives no status of cloud-init";
  const trouble = /done$|^disabled$/.test(state) ? undefined : { cause, log: log.trimEnd() };
  return reboot
    ? { state: "waiting", cause: "accepts logins, and is about to reboot", trouble }
    : { state: "ready", cause: trouble?.cause ?? "has finished cloud-init", trouble };
}
