"""Every device function, with edge values, and what an NVIDIA GPU answered. See record.py."""

from pathlib import Path

ANSWERS = Path(__file__).with_name("nvidia.npz")
