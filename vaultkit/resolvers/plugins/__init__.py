"""Discovery of resolvers, and plugins that are declared in YAML."""
