"""The settings and commands that a change alters in configuration files and scripts."""
