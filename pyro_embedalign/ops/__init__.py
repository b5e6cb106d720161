"""Compiled kernels beside their references in torch, and the devices that run them."""
