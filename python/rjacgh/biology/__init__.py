"""What decides whether a call is right besides the model: sex, covariates, purity, quality."""
