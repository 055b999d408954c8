# The hot loops, built once for each kind of CPU.
