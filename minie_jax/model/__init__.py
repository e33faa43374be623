"""The GP-SDE likelihood, the measurement model and the priors."""
