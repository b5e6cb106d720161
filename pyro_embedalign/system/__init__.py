"""What we need of the machine and the process: devices, compiled loops, signals and progress bars."""
