"""Several accurate models that answer as one."""
