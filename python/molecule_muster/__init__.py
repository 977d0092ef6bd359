"""A Molecule driver that gets its VMs from muster."""
