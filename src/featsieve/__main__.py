"""`python -m featsieve`."""

from featsieve.cli import run

if __name__ == "__main__":
    raise SystemExit(run())
