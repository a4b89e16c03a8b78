"""What `sitekb estimate` counts and prices."""
