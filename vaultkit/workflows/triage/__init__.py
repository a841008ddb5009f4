"""From intake to the atlas."""
