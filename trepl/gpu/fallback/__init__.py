"""The CPU's back end as a "cuda" device, where there is no card and the emulator cannot run."""
