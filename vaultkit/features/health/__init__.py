"""The vault's health: `vault doctor`, `vault status` and the HTML report."""
