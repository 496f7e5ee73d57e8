"""The project as one check sees it: its root, paths, globs and documents, and what is remembered of them."""
