"""What the fitted dynamics say an experiment would do."""
