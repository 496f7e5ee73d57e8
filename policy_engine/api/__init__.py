"""All that a command can do, as Python. `policy_engine` exports the public names."""
