"""The fit behind `bough calibrate`. docs/calibrating.md has the method."""
