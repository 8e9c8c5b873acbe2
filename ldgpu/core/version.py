"""The release number, which every output records."""

VERSION = "0.1.0"
