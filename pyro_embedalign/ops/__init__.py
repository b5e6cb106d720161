"""Compiled kernels beside their references in torch, and the devices and the process that run them."""
