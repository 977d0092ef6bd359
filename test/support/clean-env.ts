/** Nothing of the machine that runs the tests: no CI job, no kubeconfig, no Pulumi account, no Ansible settings. */
export function cleanEnv(home: string): Record<string, string | undefined> {
  return { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8", KUBECONFIG: `${home}/no-kubeconfig` };
}
