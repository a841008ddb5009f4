"""Pages that disagree: finding their conflicting claims, and asking the owner which is right."""
