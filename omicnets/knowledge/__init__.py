"""What is known before the data are seen: transcription factors, and their targets."""
