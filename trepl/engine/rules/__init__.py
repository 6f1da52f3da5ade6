"""The rules for arguments: checks, type promotion, precision and memory overlap."""
