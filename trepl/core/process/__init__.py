"""What belongs to the whole process: signals, forks, memory and lazy loading."""
