"""Local state: what vaultkit remembers between runs, in the git directory."""
