"""Every command against a plain loop, on a tiny random model of each architecture: `make sweep`."""
