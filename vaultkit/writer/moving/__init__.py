"""Moving files and renaming headings, and updating the links, queries and settings that name them."""
