"""`special`: its checks, and the probes."""
