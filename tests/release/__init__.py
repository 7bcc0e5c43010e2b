"""What release 0.1.0 did, which every later one must still do."""
