"""Reads and plots the recordings of Bough, a wind tunnel for trees."""

from bough.recording import Recording, RecordingError, Tree

__all__ = ["Recording", "RecordingError", "Tree"]
