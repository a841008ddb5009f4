"""Pure rules over a read-only view of a vault."""
