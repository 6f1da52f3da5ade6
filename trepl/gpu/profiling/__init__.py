"""What a user's kernel costs: its registers and occupancy on any GPU, and the emulator's counts."""
