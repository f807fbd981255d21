"""Questions about one sample that need whole paths: genes, arms, breakpoints, error rates."""
