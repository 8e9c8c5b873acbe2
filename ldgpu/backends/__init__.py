"""Choosing a device, and the hot loops on each."""
