"""Resolvers: typed lookups in outside services and in the vault, with a shared cache and spending budget."""
