"""Two versions or two pages made into one."""
