"""What every layer shares: input, the encoded table, the tree and the registry."""
