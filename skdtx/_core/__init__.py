"""What every layer shares: input, the tree and the registry."""
