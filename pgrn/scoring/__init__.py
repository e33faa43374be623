"""The score, the sign and the significance of every pair."""
