"""Where a policy's text comes from: files, revisions and packs."""
