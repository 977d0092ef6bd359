"""A Molecule driver that gets its KubeVirt VMs from muster."""
