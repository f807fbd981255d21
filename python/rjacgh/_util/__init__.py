"""Small tools that know nothing of copy number."""
