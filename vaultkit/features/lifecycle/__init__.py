"""A page after it is written: promoting by hand, verifying, merging, retiring; and observations."""
