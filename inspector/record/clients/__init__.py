"""What particular programs need in order to be recorded, and to behave as they do without the proxy."""
