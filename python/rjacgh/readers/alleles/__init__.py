"""Files that list SNPs. Start at `sites`."""
