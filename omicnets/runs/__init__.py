"""What every run has: its options, its notes, its record and its folder."""
