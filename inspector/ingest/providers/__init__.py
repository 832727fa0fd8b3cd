"""The providers' message shapes, parsed once for every file that holds them."""
