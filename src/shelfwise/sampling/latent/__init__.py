"""One sampler for every model whose effects are Gaussian given a few scales."""
