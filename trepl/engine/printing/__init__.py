"""The text form of a tensor, or of any array that can be described as one."""
