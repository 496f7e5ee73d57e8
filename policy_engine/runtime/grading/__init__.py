"""From findings to grades, and to the verdict."""
