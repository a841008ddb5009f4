"""The network layer of resolvers: HTTP with limits, key rotation, and the check for public addresses."""
