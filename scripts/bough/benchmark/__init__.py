"""Repeats the tables of docs/speed.md. Run it through scripts/benchmark."""
