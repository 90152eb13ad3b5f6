"""Speech engines: finding speech, Whisper, and telling voices apart."""
