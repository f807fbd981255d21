"""Bayesian DNA copy-number calling."""
