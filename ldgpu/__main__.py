"""``python -m ldgpu``."""

from ldgpu.cli.app import main

main()
