"""What `sitecustomize` attaches to a test runner. It imports only the standard library."""
