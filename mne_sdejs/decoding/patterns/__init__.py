"""Spatial features, which are learnt from training epochs."""
