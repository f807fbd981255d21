"""From a sample's allele columns to `Alleles`. Start at `selection`."""
