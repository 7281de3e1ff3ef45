"""Samplers and chains: arrays in, arrays out."""
