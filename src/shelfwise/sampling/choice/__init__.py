"""The sampler for pooled and hierarchical logit models of choice."""
